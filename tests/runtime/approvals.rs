//! Pauses, and that what runs after one is what a person saw.

use graph_runtime::prelude::*;

use crate::support::*;

fn approve() -> LogUpdate {
    Log::update().approved(true)
}

async fn paused() -> (Bench, Thread<Reviewed>) {
    let bench = Bench::new();
    let thread = bench.thread();
    let paused = thread.invoke(Log::update()).await.unwrap();
    assert_eq!((paused.status, paused.next), (Status::Paused, Some(Reviewed::Review)));
    (bench, thread)
}

#[tokio::test]
async fn a_pause_holds_on_every_arrival_and_recover_never_passes_it() {
    let (bench, thread) = paused().await;
    let step = thread.snapshot().await.unwrap().step;
    let recovered = thread.recover().await.unwrap();
    assert_eq!((recovered.status, recovered.step), (Status::Paused, step));
    assert_eq!(thread.resume().await.unwrap().status, Status::Paused);
    assert_eq!(thread.resume_with(approve()).await.unwrap().status, Status::Done);
    assert_eq!(bench.probe.runs(), ["a", "review", "a", "review", "publish"]);
    refused(thread.resume().await, &["is done", "`invoke`"]);
}

#[tokio::test]
async fn an_approval_is_committed_before_the_node_runs() {
    let (bench, thread) = paused().await;
    bench.probe.interrupt(thread.resume_with(approve()), "review").await;
    refused(thread.resume().await, &["`recover`"]);
    assert_eq!(bench.thread::<Reviewed>().recover().await.unwrap().status, Status::Done);
}

#[tokio::test]
async fn approving_an_old_draft_is_refused() {
    let (bench, thread) = paused().await;
    let seen = thread.snapshot().await.unwrap().step;
    let edited = thread.update(Log::update().text("changed")).await.unwrap();
    let stale = thread.at_step(seen).resume_with(approve()).await;
    assert!(matches!(stale, Err(Error::Stale { current, .. }) if current == edited.step));
    assert!(matches!(thread.at_step(seen).cancel().await, Err(Error::Stale { .. })));
    assert_eq!(bench.probe.count("publish"), 0);
    thread.at_step(edited.step).resume_with(approve()).await.unwrap();
    assert_eq!(bench.probe.count("publish"), 1);
}

#[tokio::test]
async fn an_edit_after_the_approval_goes_back_to_the_pause() {
    for failing in ["review", "publish"] {
        let (bench, thread) = paused().await;
        bench.probe.plan(failing, [Trouble::Fail]);
        refused(thread.resume_with(approve()).await, &[failing]);
        thread.update(Log::update().text("unseen")).await.unwrap();
        let back = bench.thread::<Reviewed>().recover().await.unwrap();
        assert_eq!((back.status, back.next), (Status::Paused, Some(Reviewed::Review)));
        assert!(!back.state.log.contains(&"publish".into()));
    }
}

#[tokio::test]
async fn no_fork_inherits_an_approval() {
    let (bench, thread) = paused().await;
    let done = thread.resume_with(approve()).await.unwrap();
    for step in 1..done.step {
        let fork = thread.fork(step, format!("fork-{step}")).await.unwrap();
        assert_eq!(fork.recover().await.unwrap().next, Some(Reviewed::Review), "step {step}");
    }
    assert_eq!(bench.probe.count("publish"), 1);
}

graph! {
    enum Rounds(state: Log, probe: Probe) {
        #[max_visits(state.size, per = review, else = review)]
        a,
        #[pause]
        review,
    }
    START -> a -> if state.text == "good" { review } else { a };
    review -> if state.approved { END } else { a };
}

#[tokio::test]
async fn a_limit_counts_across_failures_and_starts_again_per_its_node() {
    let bench = Bench::new();
    bench.probe.plan("a", [Trouble::Fail, Trouble::Fail]);
    refused(bench.thread::<Rounds>().invoke(Log::update().size(3)).await, &["a broke"]);
    refused(bench.thread::<Rounds>().recover().await, &["a broke"]);
    let first = bench.thread::<Rounds>().recover().await.unwrap();
    assert_eq!((first.state.log.len(), first.limit_hit), (3, Some(Rounds::A)));

    let second = bench.thread::<Rounds>().resume().await.unwrap();
    assert_eq!(second.state.log, ["a", "a", "a", "review", "a", "a", "a"]);
    let third = bench.thread::<Rounds>().resume_with(Log::update().text("good")).await.unwrap();
    assert_eq!((third.next, third.limit_hit), (Some(Rounds::Review), None));
}

graph! {
    enum Strict(state: Log, probe: Probe) { #[max_visits(2)] a }
    START -> a -> if state.approved { END } else { a };
}

#[tokio::test]
async fn a_limit_with_no_else_fails_and_each_turn_counts_afresh() {
    let thread = Bench::new().thread::<Strict>();
    for turn in 1..=2 {
        refused(thread.invoke(Log::update()).await, &["`a`", "limit of 2"]);
        refused(thread.recover().await, &["limit of 2"]);
        let failed = thread.snapshot().await.unwrap();
        assert_eq!((failed.status, failed.limit_hit), (Status::Failed, Some(Strict::A)));
        thread.update(approve()).await.unwrap();
        assert_eq!(thread.recover().await.unwrap().state.log.len(), 2 * turn);
    }
}

graph! {
    enum Beside(state: Log, probe: Probe) { #[pause] review, #[approved_by(review)] publish, b }
    START -> review -> [publish, b] -> END;
}

#[tokio::test]
async fn an_edit_that_would_repeat_approved_work_is_refused() {
    let bench = Bench::new();
    let thread = bench.thread::<Beside>();
    bench.probe.plan("b", [Trouble::Fail]);
    thread.invoke(Log::update()).await.unwrap();
    refused(thread.resume().await, &["b broke"]);
    refused(thread.update(entry("unseen")).await, &["`review`", "`recover`", "`restart_step`"]);

    thread.restart_step().await.unwrap();
    let edited = thread.update(entry("unseen")).await.unwrap();
    assert_eq!((edited.status, edited.next), (Status::Paused, Some(Beside::Review)));
    assert_eq!(bench.probe.count("publish"), 1);
}

graph! {
    enum Chain(state: Log, probe: Probe) {
        #[pause] legal = _,
        #[pause] #[approved_by(legal)] review,
        #[approved_by(review)] publish,
    }
    START -> legal -> review -> publish -> END;
}

#[tokio::test]
async fn an_edit_goes_back_to_the_first_of_a_chain_of_approvals() {
    let bench = Bench::new();
    let thread = bench.thread::<Chain>();
    bench.probe.plan("publish", [Trouble::Fail]);
    thread.invoke(Log::update()).await.unwrap();
    thread.resume().await.unwrap();
    refused(thread.resume().await, &["publish broke"]);
    assert_eq!(thread.update(entry("unseen")).await.unwrap().next, Some(Chain::Legal));
}
