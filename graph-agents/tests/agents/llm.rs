//! Retries, timeouts, meters and budgets.

use std::time::Duration;

use graph_agents::{
    ServiceError,
    model::{
        COST_MICRODOLLARS, INPUT_TOKENS, Llm, Message, Model, OUTPUT_TOKENS, OnToken, Prices,
        Reply, Request, Scripted, ScriptedModel,
    },
};
use graph_runtime::Context;
use serde_json::json;
use tokio::time::Instant;

fn busy(seconds: u64) -> Scripted {
    Scripted::Error {
        status: 429,
        retry_after: Some(Duration::from_secs(seconds)),
        message: "busy".into(),
    }
}

#[tokio::test]
async fn tokens_are_emitted_and_metered() {
    let cx = Context::test(());
    let llm =
        Llm::new(ScriptedModel::new(["two words"])).prices(Prices { input: 3.0, output: 15.0 });
    assert_eq!(llm.text(&cx, "a b c").await.unwrap(), "two words");
    assert_eq!(cx.emitted(), [json!({ "token": "two " }), json!({ "token": "words" })]);
    assert_eq!(
        [INPUT_TOKENS, OUTPUT_TOKENS, COST_MICRODOLLARS].map(|name| cx.metered(name)),
        [3, 2, 39]
    );
}

#[tokio::test(start_paused = true)]
async fn a_retry_waits_as_long_as_the_provider_says() {
    let llm = Llm::new(ScriptedModel::new([busy(7), busy(20), "done".into()]));
    let start = Instant::now();
    assert_eq!(llm.text(&Context::test(()), "go").await.unwrap(), "done");
    assert_eq!(start.elapsed().as_secs(), 27);
}

#[tokio::test]
async fn a_very_long_wait_fails_the_node_at_once() {
    let error = Llm::new(ScriptedModel::new([busy(3600)]))
        .text(&Context::test(()), "go")
        .await
        .unwrap_err();
    assert!(error.is_fatal() && error.to_string().contains("3600 s"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_silent_model_times_out_by_default() {
    let error = Llm::new(ScriptedModel::new([Scripted::Hang]))
        .text(&Context::test(()), "go")
        .await
        .unwrap_err();
    assert_eq!(
        (error.to_string().as_str(), error.is_fatal()),
        ("the model did not finish within 600s", false)
    );
}

#[tokio::test]
async fn a_cut_off_reply_is_an_error_whose_tokens_count() {
    let cx = Context::test(());
    let llm = Llm::new(ScriptedModel::new([Scripted::CutOff("half a".into())]));
    assert!(llm.text(&cx, "go").await.unwrap_err().to_string().contains("cut off"));
    assert_eq!(cx.metered(OUTPUT_TOKENS), 2);
}

#[tokio::test]
async fn a_spent_budget_stops_the_next_call() {
    let limits: [fn(Llm) -> Llm; 2] = [
        |llm| llm.token_budget(3),
        |llm| llm.prices(Prices { input: 1e6, output: 1e6 }).dollar_budget(2.5),
    ];
    for limit in limits {
        let (cx, model) = (Context::test(()), ScriptedModel::from_fn(|_| "yes".into()));
        let llm = limit(Llm::new(model.clone()));
        llm.text(&cx, "one").await.unwrap();
        llm.text(&cx, "two").await.unwrap();
        let error = llm.text(&cx, "three").await.unwrap_err();
        assert!(error.is_fatal() && error.to_string().contains("budget is spent"), "{error}");
        assert_eq!(model.requests().len(), 2);
    }
}

/// Says a word, then ends as it was told to, with no usage.
struct Terse(Option<ServiceError>);

#[async_trait::async_trait]
impl Model for Terse {
    async fn complete(&self, _: &Request, on_token: OnToken<'_>) -> Result<Reply, ServiceError> {
        on_token("word");
        self.0.clone().map_or_else(|| Ok(Reply::new(Message::assistant("word"))), Err)
    }
}

#[tokio::test]
async fn a_budget_that_cannot_be_kept_is_an_error() {
    let cx = Context::test(());
    let unpriced = Llm::new(ScriptedModel::new(["yes"])).dollar_budget(1.0);
    assert!(
        unpriced
            .text(&cx, "go")
            .await
            .unwrap_err()
            .to_string()
            .contains("needs the model's prices")
    );
    let uncounted = Llm::new(Terse(None)).token_budget(100);
    assert!(uncounted.text(&cx, "go").await.unwrap_err().to_string().contains("no token counts"));
}

#[tokio::test]
async fn a_reply_that_has_begun_to_stream_is_not_started_again() {
    let cx = Context::test(());
    let error =
        Llm::new(Terse(Some(ServiceError::transient("lost")))).text(&cx, "go").await.unwrap_err();
    assert!(!error.is_fatal());
    assert_eq!(cx.emitted().len(), 1);
}
