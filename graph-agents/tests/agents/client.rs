//! The real client against the scripted server.

use std::{sync::mpsc, time::Duration};

use clap::Parser;
use graph_agents::{
    ServiceError,
    model::{
        GenaiModel, INPUT_TOKENS, Llm, Message, ModelArgs, OUTPUT_TOKENS, Request, Scripted,
        ScriptedModel, ScriptedServer, ToolDefinition,
    },
};
use graph_runtime::Context;
use serde_json::{Value, json};

const KEY: &str = "sk-test-0123456789abcdef";

fn serve(script: impl IntoIterator<Item = Scripted>) -> (ScriptedServer, Llm) {
    let server = ScriptedServer::start(ScriptedModel::new(script)).unwrap();
    let llm = Llm::new(GenaiModel::with("scripted", Some(server.url()), Some(KEY)).unwrap());
    (server, llm)
}

#[tokio::test]
async fn text_and_images_arrive_and_tokens_stream_back() {
    let (server, llm) = serve(["Một con mèo.".into()]);
    let cx = Context::test(());
    let question = Message::user("What is it?").with_image("image/png", [1, 2, 3]);
    let request = Request::new().system("Be brief.").messages([question.clone()]).max_tokens(9);
    assert_eq!(llm.text(&cx, request).await.unwrap(), "Một con mèo.");

    assert_eq!(cx.emitted().len(), 3);
    assert_eq!((cx.metered(INPUT_TOKENS), cx.metered(OUTPUT_TOKENS)), (5, 3));
    let sent = &server.requests()[0];
    assert_eq!((&sent.messages[1].parts, sent.max_tokens), (&question.parts, Some(9)));
    assert_eq!(server.keys(), [KEY]);
}

#[tokio::test]
async fn tool_calls_and_results_make_the_round_trip() {
    let calls = vec![("add".to_owned(), json!({ "a": 1 })), ("add".to_owned(), json!({ "a": 2 }))];
    let (server, llm) = serve([Scripted::ToolCalls(calls), "3".into()]);
    let cx = Context::test(());
    let parameters = json!({ "type": "object", "properties": { "a": { "type": "integer" } } });
    let add = ToolDefinition { name: "add".into(), description: "Adds.".into(), parameters };
    let request = Request::new().user("Add.").tools([add.clone()]);

    let asked = llm.chat(&cx, request.clone()).await.unwrap();
    let asked: Message = serde_json::from_value(json!(asked)).unwrap();
    let results: Vec<_> = asked
        .tool_calls()
        .map(|call| Message::tool_result(call, call.arguments["a"].to_string()))
        .collect();
    llm.chat(&cx, request.messages([asked.clone()]).messages(results)).await.unwrap();

    let sent = &server.requests()[1];
    assert_eq!((&sent.tools, &sent.messages[1].parts), (&vec![add], &asked.parts));
    assert_eq!(sent.text(), "Add.\n\n1\n2");
}

#[tokio::test]
async fn only_429_and_5xx_are_retried() {
    for (status, retried) in
        [(429, true), (500, true), (529, true), (400, false), (401, false), (404, false)]
    {
        let (server, llm) = serve(vec![Scripted::error(status, "no"); 9]);
        let error = llm.text(&Context::test(()), "go").await.unwrap_err();
        assert_eq!(
            (server.requests().len(), error.is_fatal()),
            (if retried { 4 } else { 1 }, !retried),
            "{error}"
        );
        assert_eq!(error.downcast_ref::<ServiceError>().unwrap().status(), Some(status));
    }
}

#[tokio::test]
async fn retry_after_is_read_from_the_response() {
    let retry_after = Some(Duration::from_secs(900));
    let (_server, llm) =
        serve([Scripted::Error { status: 429, retry_after, message: "slow down".into() }]);
    let error = llm.text(&Context::test(()), "go").await.unwrap_err().to_string();
    assert!(error.contains("slow down") && error.contains("900 s"), "{error}");
}

#[tokio::test]
async fn errors_hold_no_key_and_no_request() {
    let prompt = "The merger with Initech closes on Friday, tell nobody.";
    let echoes = [
        format!("bad key {KEY}"),
        format!("bad key {}***", &KEY[..12]),
        format!("bad input '{prompt}'"),
    ];
    for (status, echo) in
        [400, 401, 500].into_iter().flat_map(|status| echoes.clone().map(|echo| (status, echo)))
    {
        let (_server, llm) = serve([Scripted::error(status, echo)]);
        let error = llm.retries(0).text(&Context::test(()), prompt).await.unwrap_err().to_string();
        assert!(
            error.contains(&status.to_string())
                && !error.contains("sk-")
                && !error.contains("Initech"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_cut_off_stream_is_known_as_such() {
    let (_server, llm) = serve([Scripted::CutOff("half".into())]);
    assert!(llm.text(&Context::test(()), "go").await.unwrap_err().to_string().contains("cut off"));
}

/// A model of `provider` whose server answers `reply`, and the bodies that it is sent.
async fn canned(provider: &str, reply: &'static str) -> (Llm, mpsc::Receiver<Value>) {
    let (sent, bodies) = mpsc::channel();
    let server = axum::Router::new().fallback(async move |axum::Json(body): axum::Json<Value>| {
        sent.send(body).unwrap();
        ([("content-type", "text/event-stream")], reply)
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, server).into_future());
    let model = GenaiModel::with(&format!("{provider}::m"), Some(&url), None).unwrap();
    (Llm::new(model).retries(0), bodies)
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_a_failure_that_may_pass() {
    for (provider, reply) in [
        ("ollama", "{\"message\":{\"content\":\"half\"}}\n{\"error\":\"out of memory\"}\n"),
        ("gemini", "data: {\"candidates\":[{\"content\":{\"parts\":[{\"text\":\"half\"}]}}]}\n\n"),
        ("openai", "data: {\"choices\":[{\"delta\":{\"content\":\"half\"}}]}\n\n"),
    ] {
        let ((llm, _bodies), cx) = (canned(provider, reply).await, Context::test(()));
        let error = llm.text(&cx, "go").await.unwrap_err();
        assert_eq!(cx.emitted().len(), 1, "{provider}: {error}");
        assert!(!error.is_fatal() && error.to_string().contains("no complete"), "{error}");
    }
    let whole = "{\"message\":{\"content\":\"all\"},\"done\":true,\"done_reason\":\"stop\"}\n";
    let (llm, _bodies) = canned("ollama", whole).await;
    assert_eq!(llm.text(&Context::test(()), "go").await.unwrap(), "all");
}

#[tokio::test]
async fn claude_gets_constraints_in_the_prompt_and_not_in_the_schema() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[expect(dead_code, reason = "only the schema matters")]
    struct Scores {
        #[schemars(length(min = 2, max = 3))]
        maximum: Vec<u8>,
    }
    let (llm, bodies) = canned("anthropic", "").await;
    assert!(llm.typed::<Scores>(&Context::test(()), "go").await.is_err());
    let body = bodies.try_recv().unwrap();
    assert_eq!(
        body["output_config"]["format"]["schema"]["properties"],
        json!({ "maximum": { "type": "array", "items": { "type": "integer" } } })
    );
    assert!(body["system"].to_string().contains("maxItems"), "{body}");
}

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    model: ModelArgs,
}

fn refusal(arguments: &str) -> String {
    match Options::try_parse_from(["test"].into_iter().chain(arguments.split_whitespace())) {
        Ok(options) => options.model.llm().err().expect("the options are refused").to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn bad_options_name_their_cause() {
    for (arguments, cause) in [
        ("", "pass --model"),
        ("--model cluade-sonnet", "no provider is known"),
        ("--model antropic::claude", "no provider is known"),
        ("--base-url http://localhost/v1", "--model"),
        ("--model m --base-url localhost:8080", "http://"),
        ("--model m --base-url http://me:secret@localhost/v1", "no user, password or query"),
        ("--model ollama::m --api-key-env sk-secret", "must name an environment variable"),
        ("--model ollama::m --dollar-budget 1", "needs the model's prices"),
        ("--model ollama::m --prices 3", "two numbers"),
        ("--model ollama::m --prices 3,NaN", "numbers of dollars"),
    ] {
        let error = refusal(arguments);
        assert!(error.contains(cause) && !error.contains("secret"), "{arguments}: {error}");
    }
    assert!(GenaiModel::new("ollama::qwen3").is_ok());
}
