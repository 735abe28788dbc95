//! Faults that users of other engines have reported. Each test holds the right value.
//!
//! A kill under default settings is in `kills`, and a renamed node in `changes`.

use graph_runtime::prelude::*;

use crate::support::*;

async fn grow(_: &Log, _: &Cx) -> Wrote {
    Ok(entry("x".repeat(1024)))
}

graph! {
    enum Growing(state: Log, probe: Probe) { #[unbounded] grow }
    START -> grow -> if state.log.len() < state.size { grow } else { END };
}

#[tokio::test]
async fn appends_cost_linear_bytes() {
    for appends in [1000, 10_000] {
        let bench = Bench::new();
        bench.thread::<Growing>().invoke(Log::update().size(appends)).await.unwrap();
        let (kept, _) = bench.sizes().await;
        assert!((appends * 1024..appends * 1200).contains(&kept), "{appends}: {kept}");
    }
}

#[tokio::test]
async fn appends_cost_linear_bytes_across_turns() {
    let bench = Bench::new();
    let thread = bench.thread::<Growing>();
    for _ in 0..1000 {
        thread.invoke(Log::update()).await.unwrap();
    }
    assert!(bench.sizes().await.0 < 1000 * 1300);
}

async fn delegate(state: &Log, cx: &Cx) -> Wrote {
    let input = Log::update().log(state.log.clone()).text(state.text.clone());
    let child = cx.call::<Line>("child", cx.deps().clone(), input).await?;
    Ok(entry(format!("{} saw {}", child.log.len(), child.text)))
}

graph! {
    enum Delegating(state: Log, probe: Probe) { delegate }
    START -> delegate -> END;
}

#[tokio::test]
async fn a_parent_holds_only_what_its_node_wrote() {
    let done = Bench::new().thread::<Delegating>().invoke(entry("in").text("x")).await.unwrap();
    assert_eq!(done.state.log, ["in", "4 saw x"]);
}

graph! {
    enum TwoReaders(state: Log, probe: Probe) { left = delegate, right = delegate }
    START -> [left, right] -> END;
}

#[tokio::test]
async fn parallel_children_that_only_read_a_field_do_not_conflict() {
    let done = Bench::new().thread::<TwoReaders>().invoke(Log::update().text("x")).await.unwrap();
    assert_eq!(done.state.log, ["3 saw x", "3 saw x"]);
}

async fn act_then_ask(_: &Log, cx: &Cx) -> Wrote {
    cx.deps().run("top").await?;
    cx.step("effect", cx.deps().run("effect")).await?;
    Ok(entry(cx.ask::<String>("ok", "go on?").await?))
}

graph! {
    enum Asking(state: Log, probe: Probe) { act_then_ask }
    START -> act_then_ask -> END;
}

#[tokio::test]
async fn an_effect_before_a_question_runs_once() {
    let bench = Bench::new();
    let asked = bench.thread::<Asking>().invoke(Log::update()).await.unwrap();
    let done = bench.thread::<Asking>().answer(&asked.questions[0].id, "yes").await.unwrap();
    assert_eq!(done.state.log, ["yes"]);
    assert_eq!(bench.probe.runs(), ["top", "effect", "top"]);
}

graph! {
    enum TwoTools(state: Log, probe: Probe) { first = act_then_ask, second = act_then_ask }
    START -> [first, second] -> END;
}

#[tokio::test]
async fn an_answer_reaches_only_the_tool_that_asked() {
    let bench = Bench::new();
    let thread = bench.thread::<TwoTools>();
    let asked = thread.invoke(Log::update()).await.unwrap().questions;
    let half = thread.answer(&asked[0].id, "one").await.unwrap();
    assert_eq!((half.status, &half.questions[..]), (Status::Paused, &asked[1..]));
    assert_eq!(bench.probe.count("top"), 3);
    assert_eq!(thread.answer(&asked[1].id, "two").await.unwrap().state.log, ["one", "two"]);
}

graph! {
    enum Routed(state: Log, probe: Probe) { a, #[pause] b }
    START -> a -> if state.text.is_empty() { b } else { END };
    b -> END;
}

#[tokio::test]
async fn an_edit_at_a_pause_keeps_the_route() {
    let thread = Bench::new().thread::<Routed>();
    thread.invoke(Log::update()).await.unwrap();
    thread.update(Log::update().text("edited")).await.unwrap();
    let state = thread.resume().await.unwrap().into_state();
    assert_eq!((state.log, state.text), (vec!["a".into(), "b".into()], "edited".into()));
}

#[test]
fn a_misspelled_key_in_outside_input_is_an_error() {
    // In code it does not compile: see `tests/ui`.
    let error = serde_json::from_str::<LogUpdate>(r#"{"txet": "x"}"#).unwrap_err();
    assert!(error.to_string().contains("`txet`"), "{error}");
}

graph! {
    enum Uneven(state: Log, probe: Probe) { a, b, c, d }
    START -> [a, b -> c] -> d -> END;
}

#[tokio::test]
async fn branches_of_uneven_length_meet_once() {
    let bench = Bench::new();
    let done = bench.thread::<Uneven>().invoke(Log::update()).await.unwrap();
    assert_eq!(done.state.log, ["a", "b", "c", "d"]);
    assert_eq!(bench.probe.count("d"), 1);
}

#[tokio::test]
async fn a_chain_does_not_wait_for_a_slow_branch() {
    let bench = Bench::new();
    bench.probe.plan("a", [Trouble::Hang]);
    let running = tokio::spawn(bench.thread::<Uneven>().invoke(Log::update()));
    bench.probe.reached("c").await;
    bench.probe.release();
    assert_eq!(running.await.unwrap().unwrap().state.log, ["a", "b", "c", "d"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_resumes_at_once_one_is_refused() {
    for _ in 0..50 {
        let bench = Bench::new();
        bench.thread::<Routed>().invoke(Log::update()).await.unwrap();
        let resume = || tokio::spawn(bench.thread::<Routed>().resume());
        let (first, second) = tokio::try_join!(resume(), resume()).unwrap();
        assert_ne!(first.is_ok(), second.is_ok());
        assert_eq!(bench.probe.count("b"), 1);
    }
}

fn flaky_router(probe: &Probe) -> bool {
    assert!(probe.note("router").is_none(), "the router broke");
    true
}

graph! {
    enum Flaky(state: Log, probe: Probe) { a, b }
    START -> a -> if flaky_router(probe) { b } else { END };
    b -> END;
}

#[tokio::test]
async fn a_failed_router_routes_again_and_its_node_does_not_rerun() {
    let bench = Bench::new();
    bench.probe.plan("router", [Trouble::Panic]);
    refused(bench.thread::<Flaky>().invoke(Log::update()).await, &["out of `a`", "router broke"]);
    assert_eq!(bench.thread::<Flaky>().recover().await.unwrap().state.log, ["a", "b"]);
    assert_eq!(bench.probe.runs(), ["a", "router", "router", "b"]);
}

#[tokio::test]
async fn new_input_on_a_paused_thread_is_refused() {
    let thread = Bench::new().thread::<Routed>();
    let paused = thread.invoke(Log::update()).await.unwrap();
    refused(thread.invoke(entry("new")).await, &["paused", "`resume`"]);
    let after = thread.snapshot().await.unwrap();
    assert_eq!((after.step, after.next, after.state), (paused.step, paused.next, paused.state));
}
