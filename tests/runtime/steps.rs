//! Stored effects, idempotency keys, meters and the shared memory.

use std::collections::BTreeSet;

use graph_runtime::prelude::*;

use crate::support::{Trouble::*, *};

async fn effects(_: &Log, cx: &Cx) -> Wrote {
    let step = |key: &'static str| cx.step(key, cx.deps().run(key));
    let first = step("first").await?;
    let (left, right) = tokio::join!(step("left"), step("right"));
    Ok(entry([first, left?, right?].join(" ")))
}

graph! {
    enum Effects(state: Log, probe: Probe) { #[retry(1)] effects }
    START -> effects -> END;
}

#[tokio::test(start_paused = true)]
async fn a_stored_step_survives_retries_and_failures_but_not_its_visit() {
    let bench = Bench::new();
    let counts = || ["first", "left", "right"].map(|key| bench.probe.count(key));
    bench.probe.plan("left", [Fail, Fail]);
    refused(bench.thread::<Effects>().invoke(Log::update()).await, &["left broke"]);
    assert_eq!(bench.thread::<Effects>().recover().await.unwrap().state.log, ["first left right"]);
    assert_eq!(counts(), [1, 3, 1]);
    bench.thread::<Effects>().invoke(Log::update()).await.unwrap();
    assert_eq!(counts(), [2, 4, 2]);
}

#[tokio::test]
async fn an_edit_keeps_stored_steps_and_restart_step_forgets_them() {
    let bench = Bench::new();
    let thread = bench.thread::<Effects>();
    bench.probe.plan("left", [Fatal, Fatal]);
    refused(thread.invoke(Log::update()).await, &["hopeless"]);
    thread.update(entry("edit")).await.unwrap();
    refused(thread.recover().await, &["hopeless"]);
    assert_eq!(bench.probe.count("first"), 1);
    thread.restart_step().await.unwrap();
    thread.recover().await.unwrap();
    assert_eq!(bench.probe.count("first"), 2);
}

async fn twice(_: &Log, cx: &Cx) -> Wrote {
    cx.step("same", cx.deps().run("one")).await?;
    cx.step("same", cx.deps().run("two")).await.map(entry)
}

#[tokio::test]
async fn a_key_used_twice_is_an_error() {
    let error = twice(&Log::default(), &Context::test(Probe::default())).await.unwrap_err();
    assert!(error.is_fatal() && error.to_string().contains("\"same\" is used twice"), "{error}");
}

async fn keys(_: &Log, cx: &Cx, _: u8) -> Wrote {
    cx.deps().note(&cx.idempotency_key("x"));
    cx.deps().note(&cx.idempotency_key("y"));
    cx.deps().run("body").await.map(entry)
}

graph! {
    enum Keyed(state: Log, probe: Probe) { keys }
    START -> for item in [0_u8, 0] { keys } -> END;
}

#[tokio::test]
async fn idempotency_keys_repeat_only_within_a_visit() {
    let bench = Bench::new();
    let distinct = || bench.probe.runs().into_iter().collect::<BTreeSet<_>>().len() - 1;
    bench.probe.plan("body", [Fail]);
    let thread = bench.thread::<Keyed>();
    refused(thread.invoke(Log::update()).await, &["body broke"]);
    bench.thread::<Keyed>().recover().await.unwrap();
    assert_eq!(distinct(), 4);
    thread.invoke(Log::update()).await.unwrap();
    assert_eq!(distinct(), 8);
    thread.fork(1, "fork").await.unwrap().recover().await.unwrap();
    assert_eq!(distinct(), 12);
    thread.delete().await.unwrap();
    thread.invoke(Log::update()).await.unwrap();
    assert_eq!(distinct(), 16);
}

async fn remember(_: &Log, cx: &Cx) -> Wrote {
    cx.meter("tokens", 5);
    cx.emit("remembering");
    cx.memory().put("seen", cx.thread_id(), cx.metered("tokens")).await?;
    cx.deps().run("remember").await?;
    Ok(Log::update().size(cx.memory().list::<u64>("seen").await?.len()))
}

graph! {
    enum Remembering(state: Log, probe: Probe) { remember }
    START -> remember -> END;
}

#[tokio::test]
async fn memory_is_shared_by_threads_and_parted_by_namespace() {
    let runner = Bench::new().runner::<Remembering>();
    let memory = runner.memory();
    memory.put("seen:one", "", 0).await.unwrap();
    memory.put("see", "n:x", 0).await.unwrap();
    runner.thread("one").invoke(Log::update()).await.unwrap();
    assert_eq!(runner.thread("two").invoke(Log::update()).await.unwrap().state.size, 2);
    refused(memory.get::<String>("seen", "one").await, &["\"one\"", "another type"]);
    memory.delete("seen", "one").await.unwrap();
    assert_eq!(memory.list("seen").await.unwrap(), [("two".to_owned(), 5_u64)]);
}

#[tokio::test]
async fn meters_count_failed_attempts_too() {
    let bench = Bench::new();
    bench.probe.plan("remember", [Fail]);
    refused(bench.thread::<Remembering>().invoke(Log::update()).await, &["broke"]);
    let thread = bench.thread::<Remembering>();
    assert_eq!(thread.recover().await.unwrap().meters["tokens"], 10);
    let history = thread.history().await.unwrap();
    assert_eq!([history[1].meters["tokens"], history[2].meters["tokens"]], [5, 5]);
}

#[tokio::test]
async fn a_node_runs_under_a_test_context() {
    let (mut state, cx) = (Log::default(), Context::test(Probe::default()));
    state.merge(remember(&state, &cx).await.unwrap()).unwrap();
    state.merge(effects(&state, &cx).await.unwrap()).unwrap();
    assert_eq!((state.size, state.log[0].as_str()), (1, "first left right"));
    assert_eq!(cx.emitted(), ["remembering"]);
}
