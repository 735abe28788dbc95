//! A scripted model behind the two protocols that Claude Code and Codex speak, on loopback.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    extract::State,
    http::{StatusCode, Uri, header},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};

/// What the model does with one request. Each reply takes 100 tokens in and 10 out.
#[derive(Clone)]
pub(super) enum Reply {
    Say(&'static str),
    Call(&'static str, Value),
    /// A program for Codex's `exec` tool.
    Script(String),
    Refuse(StatusCode),
    Hang,
}

#[derive(Default)]
struct Script {
    replies: VecDeque<Reply>,
    requests: Vec<Value>,
}

pub(super) struct Server {
    pub(super) url: String,
    script: Arc<Mutex<Script>>,
}

impl Server {
    pub(super) async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            script: Arc::default(),
        };
        let routes =
            Router::new().route("/v1/messages", post(reply)).route("/v1/responses", post(reply));
        tokio::spawn(axum::serve(listener, routes.with_state(server.script.clone())).into_future());
        server
    }

    /// Replaces the script. Its last reply is repeated.
    pub(super) fn will(&self, replies: impl IntoIterator<Item = Reply>) {
        self.script.lock().unwrap().replies = replies.into_iter().collect();
    }

    pub(super) fn requests(&self) -> Vec<Value> {
        self.script.lock().unwrap().requests.clone()
    }

    pub(super) fn last_request(&self) -> String {
        self.requests().last().unwrap().to_string()
    }
}

async fn reply(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    Json(request): Json<Value>,
) -> Response {
    let (reply, id) = {
        let Script { replies, requests } = &mut *script.lock().unwrap();
        requests.push(request.clone());
        let reply = if replies.len() > 1 { replies.pop_front() } else { replies.front().cloned() };
        (reply.unwrap(), format!("id_{}", requests.len()))
    };
    let events = match reply {
        Reply::Hang => std::future::pending().await,
        Reply::Refuse(status) => {
            let error = json!({ "type": "invalid_request_error", "message": "scripted refusal" });
            return (status, Json(json!({ "type": "error", "error": error }))).into_response();
        }
        reply if uri.path() == "/v1/messages" => messages(reply, &id, &request["model"]),
        reply => responses(reply, &id),
    };
    let frame =
        |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    ([(header::CONTENT_TYPE, "text/event-stream")], events.iter().map(frame).collect::<String>())
        .into_response()
}

fn messages(reply: Reply, id: &str, model: &Value) -> Vec<Value> {
    let (block, delta, stop) = match reply {
        Reply::Say(text) => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": text }),
            "end_turn",
        ),
        Reply::Call(name, input) => (
            json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        _ => unreachable!("not a reply of this protocol"),
    };
    let usage = json!({ "input_tokens": 100, "output_tokens": 0 });
    let message = json!({ "id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": 10 } }),
        json!({ "type": "message_stop" }),
    ]
}

fn responses(reply: Reply, id: &str) -> Vec<Value> {
    let item = match reply {
        Reply::Say(text) => {
            let content = json!([{ "type": "output_text", "text": text }]);
            json!({ "type": "message", "role": "assistant", "id": id, "content": content })
        }
        Reply::Call(name, input) => {
            json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() })
        }
        Reply::Script(code) => {
            json!({ "type": "custom_tool_call", "call_id": id, "name": "exec", "input": code })
        }
        _ => unreachable!("not a reply of this protocol"),
    };
    let usage = json!({ "input_tokens": 100, "output_tokens": 10, "total_tokens": 110 });
    vec![
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ]
}
