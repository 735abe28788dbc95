//! A [`ScriptedModel`] behind the OpenAI chat protocol, on loopback.

use std::{
    io,
    net::{Ipv4Addr, TcpListener},
    sync::{Arc, Mutex, PoisonError},
    thread,
};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    Finish, Image, Message, Model, Part, Reply, Request, Role, ScriptedModel, ToolCall,
    ToolDefinition, ToolResult,
};
use crate::ServiceError;

/// Serves a script to a real client, such as your program started with `--base-url`.
///
/// It streams `/v1/chat/completions` from a thread of its own, so plain and async tests can both
/// use it, and stops when dropped.
///
/// ```
/// use graph_agents::model::{ScriptedModel, ScriptedServer};
///
/// let server = ScriptedServer::start(ScriptedModel::new(["Hello."]))?;
/// let arguments = ["--model", "scripted", "--base-url", server.url()];
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct ScriptedServer {
    url: String,
    shared: Arc<Shared>,
    _stop_on_drop: oneshot::Sender<()>,
}

struct Shared {
    model: ScriptedModel,
    keys: Mutex<Vec<String>>,
}

impl ScriptedServer {
    /// Starts on a free port.
    pub fn start(model: ScriptedModel) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}/v1", listener.local_addr()?);
        let shared = Arc::new(Shared { model, keys: Mutex::default() });
        let routes = Router::new()
            .route("/v1/chat/completions", post(complete))
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::clone(&shared));

        let (stop, stopped) = oneshot::channel();
        thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                tokio::spawn(
                    axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).into_future(),
                );
                let _ = stopped.await;
                io::Result::Ok(())
            })
        });
        Ok(Self { url, shared, _stop_on_drop: stop })
    }

    /// The base URL to give a client.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Every request so far, as decoded from the wire.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.model.requests()
    }

    /// The bearer token of each request that had one.
    pub fn keys(&self) -> Vec<String> {
        self.shared.keys.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

async fn complete(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let key = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    shared.keys.lock().unwrap_or_else(PoisonError::into_inner).extend(key.map(str::to_owned));
    match shared.model.complete(&decode_request(&body), &|_| {}).await {
        Ok(reply) => {
            ([(header::CONTENT_TYPE, "text/event-stream")], encode_stream(&reply)).into_response()
        }
        Err(error) => encode_error(&error),
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn decode_request(body: &Value) -> Request {
    let tools = items(&body["tools"]).map(|tool| ToolDefinition {
        name: string(&tool["function"]["name"]),
        description: string(&tool["function"]["description"]),
        parameters: tool["function"]["parameters"].clone(),
    });
    Request {
        messages: items(&body["messages"]).map(decode_message).collect(),
        tools: tools.collect(),
        schema: body.pointer("/response_format/json_schema/schema").cloned(),
        max_tokens: body["max_tokens"].as_u64().and_then(|limit| limit.try_into().ok()),
        temperature: body["temperature"].as_f64(),
    }
}

fn decode_message(message: &Value) -> Message {
    let role = serde_json::from_value(message["role"].clone()).unwrap_or(Role::System);
    let content = &message["content"];
    if role == Role::Tool {
        let call_id = string(&message["tool_call_id"]);
        let result =
            ToolResult { call_id, name: string(&message["name"]), content: string(content) };
        return Message::new(role, [Part::ToolResult(result)]);
    }
    let text =
        content.as_str().filter(|text| !text.is_empty()).map(|text| Part::Text(text.to_owned()));
    let parts = items(content).map(|part| {
        let url = part["image_url"]["url"]
            .as_str()
            .and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
        match url {
            Some((media_type, base64)) => {
                Part::Image(Image { media_type: media_type.into(), base64: base64.into() })
            }
            None => Part::Text(string(&part["text"])),
        }
    });
    let calls = items(&message["tool_calls"]).map(|call| {
        let arguments = string(&call["function"]["arguments"]);
        let arguments = serde_json::from_str(&arguments).unwrap_or(Value::String(arguments));
        Part::ToolCall(ToolCall {
            id: string(&call["id"]),
            name: string(&call["function"]["name"]),
            arguments,
        })
    });
    Message::new(role, text.into_iter().chain(parts).chain(calls))
}

fn encode_stream(reply: &Reply) -> String {
    let text = reply.message.text();
    let words = text.split_inclusive(' ').map(|word| json!({ "content": word }));
    let calls = reply.message.tool_calls().enumerate().map(|(index, call)| {
        let function = json!({ "name": call.name, "arguments": call.arguments.to_string() });
        json!({ "tool_calls": [{ "index": index, "id": call.id, "type": "function", "function": function }] })
    });
    let reason = match reply.finish {
        Finish::Length => "length",
        Finish::Filtered => "content_filter",
        Finish::Complete if reply.message.tool_calls().next().is_some() => "tool_calls",
        Finish::Complete => "stop",
    };
    let usage = reply.usage.unwrap_or_default();
    let usage =
        json!({ "prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens });

    let deltas =
        words.chain(calls).map(|delta| json!({ "choices": [{ "index": 0, "delta": delta }] }));
    let end = [
        json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] }),
        json!({ "choices": [], "usage": usage }),
    ];
    deltas
        .chain(end)
        .map(|chunk| format!("data: {chunk}\n\n"))
        .chain(["data: [DONE]\n\n".to_owned()])
        .collect()
}

fn encode_error(error: &ServiceError) -> Response {
    let status = error.status().and_then(|status| StatusCode::from_u16(status).ok());
    let body = Json(json!({ "error": { "message": error.to_string() } }));
    let mut response = (status.unwrap_or(StatusCode::BAD_REQUEST), body).into_response();
    if let Some(wait) = error.retry_after() {
        response.headers_mut().insert(header::RETRY_AFTER, wait.as_secs().into());
    }
    response
}
