//! Forks and pruning.

use graph_runtime::prelude::*;

use crate::support::*;

#[tokio::test]
async fn a_fork_goes_its_own_way_from_any_step() {
    let bench = Bench::new();
    let thread = bench.thread::<Line>();
    thread.invoke(Log::update()).await.unwrap();
    let fork = thread.fork(2, "fork").await.unwrap();
    assert_eq!(fork.update(entry("edit")).await.unwrap().next, Some(Line::B));
    assert_eq!(fork.recover().await.unwrap().state.log, ["a", "edit", "b", "c"]);
    assert_eq!(thread.snapshot().await.unwrap().state.log, ["a", "b", "c"]);

    refused(thread.fork(2, "fork").await, &["already exists"]);
    refused(thread.fork(2, "t").await, &["already exists"]);
    refused(thread.fork(9, "other").await, &["no step 9"]);
    thread.delete().await.unwrap();
    let history = bench.runner::<Line>().thread("fork").history().await.unwrap();
    assert_eq!((history[0].kind, history[0].step, history.len()), (StepKind::Origin, 2, 4));
}

async fn careful(_: &Log, cx: &Cx) -> Wrote {
    cx.step("effect", cx.deps().run("effect")).await?;
    cx.ask::<String>("ok", ()).await.map(entry)
}

graph! {
    enum Counted(state: Log, probe: Probe) { #[max_visits(3, else = careful)] a, careful }
    START -> a -> a;
    careful -> END;
}

#[tokio::test]
async fn a_fork_keeps_counts_but_no_stored_steps_or_questions() {
    let bench = Bench::new();
    let thread = bench.thread::<Counted>();
    let asked = thread.invoke(Log::update()).await.unwrap();
    for step in [2, asked.step] {
        let fork = thread.fork(step, step.to_string()).await.unwrap().recover().await.unwrap();
        assert_eq!(fork.state.log, ["a", "a", "a"]);
        assert_ne!(fork.questions[0].id, asked.questions[0].id);
    }
    assert_eq!(bench.probe.count("effect"), 3);
}

#[tokio::test]
async fn pruning_frees_history_and_keeps_the_state() {
    let bench = Bench::new();
    let thread = bench.thread::<Line>();
    for turn in 0..50 {
        thread.invoke(Log::update().text(turn.to_string().repeat(1000))).await.unwrap();
    }
    let (before, size) = (thread.snapshot().await.unwrap(), bench.sizes().await.0);
    let state_at_198 = thread.state_at(198).await.unwrap();
    assert_eq!((thread.prune(2).await.unwrap(), thread.prune(2).await.unwrap()), (198, 0));
    assert!(bench.sizes().await.0 < size / 20);

    let thread = bench.thread::<Line>();
    let steps: Vec<_> = thread.history().await.unwrap().iter().map(|step| step.step).collect();
    assert_eq!(steps, [198, 199, 200]);
    assert_eq!(thread.state_at(198).await.unwrap(), state_at_198);
    refused(thread.state_at(197).await, &["no step 197"]);
    assert_eq!(thread.snapshot().await.unwrap().state, before.state);
}

#[tokio::test]
async fn pruning_keeps_open_questions_and_stored_steps() {
    let bench = Bench::new();
    let thread = bench.thread::<Counted>();
    let asked = thread.invoke(Log::update()).await.unwrap();
    thread.update(entry("edit")).await.unwrap();
    assert_eq!(thread.prune(0).await.unwrap(), 4);
    let done = bench.thread::<Counted>().answer(&asked.questions[0].id, "yes").await.unwrap();
    assert_eq!(done.state.log, ["a", "a", "a", "edit", "yes"]);
    assert_eq!(bench.probe.count("effect"), 1);
}
