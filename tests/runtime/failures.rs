//! Errors, panics, timeouts, retries and fallbacks.

use graph_runtime::prelude::*;

use crate::support::{Trouble::*, *};

#[tokio::test]
async fn an_error_or_panic_names_its_node_and_is_recoverable() {
    for (trouble, cause) in [(Fail, "b broke"), (Panic, "b blew up")] {
        let bench = Bench::new();
        bench.probe.plan("b", [trouble]);
        let error = refused(bench.thread::<Line>().invoke(Log::update()).await, &["`b`", cause]);
        assert!(matches!(error, Error::Node { node: "b", .. }));

        let thread = bench.thread::<Line>();
        let failed = thread.snapshot().await.unwrap();
        assert_eq!((failed.status, failed.next), (Status::Failed, Some(Line::B)));
        assert!(failed.error.unwrap().contains(cause));
        refused(thread.invoke(Log::update()).await, &["`recover`"]);
        assert_eq!(thread.recover().await.unwrap().state.log, ["a", "b", "c"]);
        assert!(thread.history().await.unwrap()[2].error.as_ref().unwrap().contains(cause));
    }
}

fn excuse(_: &Log, error: &NodeError) -> LogUpdate {
    entry(if error.is_timeout() { "too slow".into() } else { error.to_string() })
}

graph! {
    enum Guarded(state: Log, probe: Probe) {
        #[retry(2)] #[timeout(10s)] #[fallback(excuse)]
        a,
    }
    START -> a -> END;
}

#[tokio::test(start_paused = true)]
async fn attempts_end_at_success_a_fatal_error_or_the_fallback() {
    for (troubles, runs, wrote) in [
        (&[Fail, Hang][..], 3, "a"),
        (&[Panic, Fail, Fail], 3, "a broke"),
        (&[Fail, Fail, Hang], 3, "too slow"),
        (&[Fatal], 1, "a is hopeless"),
    ] {
        let bench = Bench::new();
        bench.probe.plan("a", troubles.iter().copied());
        let thread = bench.thread::<Guarded>();
        assert_eq!(thread.invoke(Log::update()).await.unwrap().state.log, [wrote]);
        assert_eq!(bench.probe.count("a"), runs);
        let step = thread.history().await.unwrap().pop().unwrap();
        assert_eq!((step.retries.len(), step.error.is_some()), (runs - 1, wrote != "a"));
    }
}

#[tokio::test(start_paused = true)]
async fn retries_back_off() {
    let (bench, start) = (Bench::new(), tokio::time::Instant::now());
    bench.probe.plan("a", [Fail, Fail]);
    bench.thread::<Guarded>().invoke(Log::update()).await.unwrap();
    assert!((150..=302).contains(&start.elapsed().as_millis()), "{:?}", start.elapsed());
}

async fn overflow(_: &Log, _: &Cx) -> Wrote {
    Ok(entry("half").count(200))
}

graph! {
    enum Overflowing(state: Log, probe: Probe) { overflow }
    START -> overflow -> END;
}

#[tokio::test]
async fn a_refused_merge_leaves_none_of_its_writes() {
    let thread = Bench::new().thread::<Overflowing>();
    refused(thread.invoke(Log::update().count(100)).await, &["`count`"]);
    refused(thread.update(entry("half").count(200)).await, &["`count`"]);
    let failed = thread.snapshot().await.unwrap();
    assert_eq!((failed.status, failed.state.log.len()), (Status::Failed, 0));
    thread.update(Log::update().replace_count(0)).await.unwrap();
    assert_eq!(thread.recover().await.unwrap().state.log, ["half"]);
}

/// serde writes this and cannot read it back.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
#[serde(tag = "kind")]
enum WriteOnly {
    Large { value: u128 },
}

#[state]
struct Odd {
    value: Option<WriteOnly>,
}

async fn write_only(_: &Odd, _: &Context) -> NodeResult<OddUpdate> {
    Ok(Odd::update().value(Some(WriteOnly::Large { value: u128::MAX })))
}

graph! {
    enum Unreadable(state: Odd) { write_only }
    START -> write_only -> END;
}

#[tokio::test]
async fn a_value_that_cannot_be_read_back_fails_when_it_is_written() {
    let thread = Runner::<Unreadable>::new((), MemoryStore::new()).thread("t");
    refused(thread.invoke(Odd::update()).await, &["`write_only`", "`value`", "read back"]);
    assert_eq!(thread.snapshot().await.unwrap().status, Status::Failed);
}

#[test]
fn question_mark_takes_standard_and_anyhow_errors_with_their_causes() {
    use anyhow::Context as _;
    let standard = || -> NodeResult<u8> { Ok("x".parse::<u8>()?) };
    assert!(standard().unwrap_err().downcast_ref::<std::num::ParseIntError>().is_some());
    let wrapped = || -> NodeResult<u8> { Ok("x".parse::<u8>().context("reading the port")?) };
    assert_eq!(
        wrapped().unwrap_err().to_string(),
        "reading the port: invalid digit found in string"
    );
}

async fn forgetful(_: &Log, cx: &Cx) -> Wrote {
    cx.deps().run("forgetful").await?;
    Err(Error::Store(graph_runtime::store::StoreError::Missing).into())
}

async fn delegating(_: &Log, cx: &Cx) -> Wrote {
    cx.call::<Forgetful>("child", cx.shared_deps(), Log::update().approved(true)).await?;
    Ok(Log::update())
}

graph! {
    enum Forgetful(state: Log, probe: Probe) {
        #[retry(2)] #[fallback(excuse)] forgetful,
        #[retry(2)] #[fallback(excuse)] delegating,
    }
    START -> if state.approved { forgetful } else { delegating } -> END;
}

#[tokio::test]
async fn a_store_error_reaches_no_retry_or_fallback() {
    let bench = Bench::new();
    refused(bench.thread::<Forgetful>().invoke(Log::update()).await, &["the store failed"]);
    assert_eq!(bench.probe.count("forgetful"), 1);
}
