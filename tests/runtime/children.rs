//! Graphs that call graphs.

use graph_runtime::prelude::*;
use serde_json::json;

use crate::support::*;

async fn call<G: Graph<State = Log, Deps = Probe>>(cx: &Cx, input: LogUpdate) -> Wrote {
    let child = cx.call::<G>("child", cx.shared_deps(), input).await?;
    Ok(Log::update().log(child.log))
}

async fn line(_: &Log, cx: &Cx) -> Wrote {
    call::<Line>(cx, Log::update()).await
}

async fn reviewed(_: &Log, cx: &Cx) -> Wrote {
    call::<Reviewed>(cx, Log::update()).await
}

graph! {
    enum Parent(state: Log, probe: Probe) { line, reviewed }
    START -> if state.approved { line } else { reviewed };
    line -> END;
    reviewed -> END;
}

#[tokio::test]
async fn a_child_continues_where_it_failed_or_was_interrupted() {
    let bench = Bench::new();
    bench.probe.plan("b", [Trouble::Fail]);
    let first = bench.thread::<Parent>().invoke(Log::update().approved(true)).await;
    refused(first, &["`line`", "child `Line`", "`b`", "b broke"]);
    bench.probe.interrupt(bench.thread::<Parent>().recover(), "c").await;
    assert_eq!(bench.thread::<Parent>().recover().await.unwrap().state.log, ["a", "b", "c"]);
    assert_eq!(bench.probe.runs(), ["a", "b", "b", "c", "c"]);
}

#[tokio::test]
async fn a_childs_pause_is_a_question_each_time_it_arrives() {
    let bench = Bench::new();
    let thread = || bench.thread::<Parent>();
    let first = thread().invoke(Log::update()).await.unwrap().questions[0].clone();
    assert_eq!((first.key.as_str(), &first.prompt["state"]["log"]), ("review", &json!(["a"])));
    assert_eq!(thread().recover().await.unwrap().status, Status::Paused);
    refused(thread().answer(&first.id, json!({ "aproved": true })).await, &["aproved"]);
    refused(thread().answer(&first.id, Log::update().count(200).count(200)).await, &["`count`"]);

    let second = thread().answer(&first.id, ()).await.unwrap().questions[0].clone();
    assert_ne!(first.id, second.id);
    let done = thread().answer(&second.id, Log::update().approved(true)).await.unwrap();
    assert_eq!(done.state.log, ["a", "review", "a", "review", "publish"]);
    assert_eq!(bench.probe.runs(), done.state.log);
}

async fn descend(state: &Log, cx: &Cx, _: usize) -> Wrote {
    if state.size == 0 {
        cx.step("effect", cx.deps().run("effect")).await?;
        return cx.ask::<String>("leaf", ()).await.map(entry);
    }
    call::<Tree>(cx, Log::update().size(state.size - 1).count(state.count)).await
}

graph! {
    enum Tree(state: Log, probe: Probe) { descend }
    START -> for item in 0..usize::from(state.count) { descend } -> END;
}

#[tokio::test(flavor = "multi_thread")]
async fn questions_rise_through_recursion_and_each_answer_finds_its_leaf() {
    let bench = Bench::new();
    let asked = bench.thread::<Tree>().invoke(Log::update().size(2).count(2)).await.unwrap();
    assert_eq!(asked.questions.len(), 8);
    for (number, question) in asked.questions.iter().enumerate().rev() {
        refused(bench.thread::<Tree>().answer(&question.id, 1).await, &["\"leaf\""]);
        let after = bench.thread::<Tree>().answer(&question.id, number.to_string()).await.unwrap();
        assert_eq!(after.questions[..], asked.questions[..number]);
    }
    let done = bench.thread::<Tree>().snapshot().await.unwrap();
    assert_eq!(done.state.log, ["0", "1", "2", "3", "4", "5", "6", "7"]);
    assert_eq!(bench.probe.count("effect"), 8);
}

async fn deeper(state: &Log, cx: &Cx) -> Wrote {
    match state.size.checked_sub(1) {
        Some(left) => call::<Deep>(cx, Log::update().size(left)).await,
        None => Ok(entry("bottom")),
    }
}

graph! {
    enum Deep(state: Log, probe: Probe) { deeper }
    START -> deeper -> END;
}

#[tokio::test]
async fn calls_nest_to_the_stated_depth_and_no_further() {
    let thread = Bench::new().thread::<Deep>();
    assert_eq!(thread.invoke(Log::update().size(32)).await.unwrap().state.log, ["bottom"]);
    refused(thread.invoke(Log::update().size(33)).await, &["limit of 32"]);
}

#[tokio::test]
async fn a_child_runs_under_a_test_context() {
    let cx = Context::test(Probe::default()).with_answer("review", json!({ "approved": true }));
    let _ = reviewed(&Log::default(), &cx).await.unwrap();
    assert_eq!(cx.deps().runs(), ["a", "review", "publish"]);
}
