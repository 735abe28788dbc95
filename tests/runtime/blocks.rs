//! Branches and per-item pipelines.

use std::{
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    time::Duration,
};

use graph_runtime::prelude::*;

use crate::support::{Trouble::*, *};

async fn look(state: &Log, _: &Cx) -> Wrote {
    Ok(entry(format!("saw {}", state.log.join("+"))))
}

graph! {
    enum Branches(state: Log, probe: Probe) { a, after_a = look, b, after_b = look, c, e }
    START -> [a -> after_a, b -> after_b, if state.approved { c }] -> e -> END;
}

#[tokio::test]
async fn a_branch_sees_the_fork_and_its_own_writes_on_every_lap() {
    let thread = Bench::new().thread::<Branches>();
    for lap in ["1", "2", "3"] {
        let done = thread.invoke(Log::update().replace_log(vec![lap.into()])).await.unwrap();
        let (saw_a, saw_b) = (format!("saw {lap}+a"), format!("saw {lap}+b"));
        assert_eq!(done.state.log, [lap, "a", &saw_a, "b", &saw_b, "e"]);
    }
}

#[tokio::test]
async fn chosen_branches_are_stored_and_finished_ones_do_not_run_again() {
    let bench = Bench::new();
    bench.probe.plan("b", [Panic]);
    let first = bench.thread::<Branches>().invoke(Log::update().approved(true)).await;
    refused(first, &["`b`", "blew up"]);
    let edited = bench.thread::<Branches>().update(Log::update().approved(false)).await.unwrap();
    assert_eq!((edited.next, edited.state.log.len()), (Some(Branches::A), 0));
    let done = bench.thread::<Branches>().recover().await.unwrap();
    assert_eq!(done.state.log, ["a", "saw a", "b", "saw b", "c", "e"]);
    assert_eq!(["a", "b", "c"].map(|node| bench.probe.count(node)), [1, 2, 1]);
}

async fn fetch(_: &Log, cx: &Cx, item: usize) -> NodeResult<String> {
    cx.deps().run(format!("fetch {item}")).await.map(|_| format!("page {item}"))
}

async fn digest(_: &Log, cx: &Cx, page: String) -> Wrote {
    cx.deps().run(page).await.map(entry)
}

graph! {
    enum Pipeline(state: Log, probe: Probe) { fetch, digest, e }
    START -> for item in 0..state.size { fetch -> digest } -> e -> END;
}

#[tokio::test]
async fn the_node_after_a_block_runs_once_even_with_no_items() {
    let done = Bench::new().thread::<Pipeline>().invoke(Log::update()).await.unwrap();
    assert_eq!(done.state.log, ["e"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn stages_have_no_barrier_and_items_merge_in_order() {
    let bench = Bench::new();
    bench.probe.plan("fetch 0", [Hang]);
    let running = tokio::spawn(bench.thread::<Pipeline>().invoke(Log::update().size(3)));
    bench.probe.reached("page 1").await;
    bench.probe.reached("page 2").await;
    bench.probe.release();
    assert_eq!(running.await.unwrap().unwrap().state.log, ["page 0", "page 1", "page 2", "e"]);
}

#[tokio::test]
async fn only_the_unfinished_stage_runs_again() {
    let bench = Bench::new();
    bench.probe.plan("page 1", [Fail]);
    let first = bench.thread::<Pipeline>().invoke(Log::update().size(3)).await;
    refused(first, &["`digest` (item 1)", "page 1 broke"]);
    assert_eq!(bench.probe.runs().len(), 6);
    // The items were stored on entry.
    bench.thread::<Pipeline>().update(Log::update().size(9)).await.unwrap();
    let done = bench.thread::<Pipeline>().recover().await.unwrap();
    assert_eq!(done.state.log, ["page 0", "page 1", "page 2", "e"]);
    assert_eq!(bench.probe.runs()[6..], ["page 1", "e"]);
}

#[tokio::test]
async fn dropping_the_run_stops_its_tasks() {
    let bench = Bench::new();
    let thread = bench.thread::<Pipeline>();
    bench.probe.interrupt(thread.invoke(Log::update().size(1)), "fetch 0").await;
    bench.probe.release();
    assert_eq!(thread.recover().await.unwrap().state.log, ["page 0", "e"]);
    assert_eq!(bench.probe.runs(), ["fetch 0", "fetch 0", "page 0", "e"]);
}

fn skip(_: &Log, item: usize, _: &NodeError) -> LogUpdate {
    entry(format!("skipped {item}"))
}

graph! {
    enum Tolerant(state: Log, probe: Probe) {
        #[retry(1)] #[timeout(1s)] #[fallback(skip)]
        fetch,
        digest,
    }
    START -> for item in 0..3_usize { fetch -> digest } -> END;
}

#[tokio::test(start_paused = true)]
async fn each_task_has_its_own_retries_timeout_and_fallback() {
    let bench = Bench::new();
    bench.probe.plan("fetch 0", [Fail]);
    bench.probe.plan("fetch 1", [Hang, Hang]);
    let thread = bench.thread::<Tolerant>();
    let done = thread.invoke(Log::update()).await.unwrap();
    assert_eq!(done.state.log, ["page 0", "skipped 1", "page 2"]);
    let error = thread.history().await.unwrap().pop().unwrap().error.unwrap();
    assert_eq!(error, "`fetch` (item 1): timed out after 1s");
}

#[derive(Default)]
struct Crowd {
    now: AtomicUsize,
    most: AtomicUsize,
}

async fn crowd(_: &Log, cx: &Context<Crowd>, _: usize) -> Wrote {
    let crowd = cx.deps();
    crowd.most.fetch_max(crowd.now.fetch_add(1, SeqCst) + 1, SeqCst);
    tokio::time::sleep(Duration::from_secs(1)).await;
    crowd.now.fetch_sub(1, SeqCst);
    Ok(entry(crowd.most.load(SeqCst)))
}

graph! {
    enum Limited(state: Log, deps: Crowd) { #[concurrency(state.size)] few = crowd, many = crowd }
    START -> for item in 0..10_usize { few } -> for item in 0..200_usize { many } -> END;
}

#[tokio::test(start_paused = true)]
async fn concurrency_is_as_stated_and_64_by_default() {
    let thread = Runner::<Limited>::new(Crowd::default(), MemoryStore::new()).thread("t");
    let log = thread.invoke(Log::update().size(3)).await.unwrap().into_state().log;
    assert_eq!((log[9].as_str(), log[209].as_str()), ("3", "64"));
}

async fn meet(_: &Log, cx: &Context<AtomicUsize>) -> Wrote {
    // Blocks its thread, so only tasks on different threads can both pass.
    cx.deps().fetch_add(1, SeqCst);
    let start = std::time::Instant::now();
    while cx.deps().load(SeqCst) < 2 {
        assert!(start.elapsed().as_secs() < 60, "the other task never started");
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(entry("met"))
}

graph! {
    enum Meeting(state: Log, arrived: AtomicUsize) { left = meet, right = meet }
    START -> [left, right] -> END;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn tasks_run_on_several_cores() {
    let runner = Runner::<Meeting>::new(AtomicUsize::new(0), MemoryStore::new());
    assert_eq!(runner.thread("t").invoke(Log::update()).await.unwrap().state.log.len(), 2);
}

async fn claim(_: &Log, _: &Cx, text: String) -> Wrote {
    Ok(entry("claimed").text(text))
}

graph! {
    enum Clashing(state: Log, probe: Probe) { claim }
    START -> for item in &state.log { claim } -> END;
}

#[tokio::test]
async fn a_conflict_names_both_writers_merges_nothing_and_has_a_way_out() {
    let thread = Bench::new().thread::<Clashing>();
    let words = ["`claim` (item 0)", "`claim` (item 1)", "`text`", "`restart_step`"];
    refused(thread.invoke(entry("x").then(entry("y"))).await, &words);
    refused(thread.recover().await, &words);
    assert_eq!(thread.snapshot().await.unwrap().state.log, ["x", "y"]);

    thread.update(Log::update().replace_log(vec!["z".into()])).await.unwrap();
    thread.restart_step().await.unwrap();
    assert_eq!(thread.recover().await.unwrap().state.text, "z");
}
