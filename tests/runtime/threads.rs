//! Starting, stopping, listing and keeping threads apart.

use std::sync::atomic::{AtomicUsize, Ordering};

use graph_runtime::{prelude::*, store::Filter};

use crate::support::*;

#[tokio::test]
async fn a_run_visits_each_node_and_history_tells_it() {
    let bench = Bench::new();
    let done = bench.thread::<Line>().invoke(Log::update().text("in")).await.unwrap();
    assert_eq!((done.status, done.next, done.last), (Status::Done, None, Some(Line::C)));
    assert_eq!(done.state.log, ["a", "b", "c"]);

    let history = bench.thread::<Line>().history().await.unwrap();
    let told: Vec<_> = history.iter().map(|step| (step.step, step.kind, step.node)).collect();
    let node = |step, node| (step, StepKind::Node, Some(node));
    assert_eq!(
        told,
        [(1, StepKind::Input, None), node(2, Line::A), node(3, Line::B), node(4, Line::C)]
    );
    let mut replayed = Log::default();
    for step in history {
        replayed.merge(step.update.clone()).unwrap();
        assert_eq!(step.state().await.unwrap(), replayed);
    }
    assert_eq!(replayed, *done.state);
}

#[tokio::test]
async fn the_next_turn_keeps_the_state_but_for_reset_fields() {
    let thread = Bench::new().thread::<Line>();
    thread.invoke(Log::update().text("kept").count(5)).await.unwrap();
    let state = thread.invoke(Log::update().count(1)).await.unwrap().into_state();
    assert_eq!((state.log.len(), state.text.as_str(), state.count), (6, "kept", 1));
}

#[tokio::test]
async fn calls_on_an_unknown_thread_are_refused_and_create_nothing() {
    let runner = Bench::new().runner::<Line>();
    let thread = runner.thread("nobody");
    let words = ["no thread \"nobody\"", "`invoke`"];
    refused(thread.snapshot().await, &words);
    refused(thread.history().await, &words);
    refused(thread.prune(1).await, &words);
    for run in [thread.resume(), thread.recover(), thread.update(entry("x")), thread.cancel()] {
        refused(run.await, &words);
    }
    assert_eq!(runner.threads().await.unwrap(), []);
}

#[tokio::test]
async fn threads_never_mix_whatever_their_ids() {
    let folder = tempfile::tempdir().unwrap();
    let long = "x".repeat(512);
    let ids = ["a", "a/", "a/1", "a\0", "a\0\0\u{1}", "A", "../a", "é", "e\u{301}", " ", &long];
    for bench in [Bench::new(), Bench::on(SledStore::open(folder.path()).unwrap())] {
        let runner = bench.runner::<Line>();
        let runs = ids.map(|id| runner.thread(id).invoke(entry(id)));
        futures::future::try_join_all(runs).await.unwrap();
        runner.thread("a").delete().await.unwrap();
        for id in &ids[1..] {
            let snapshot = bench.runner::<Line>().thread(id).snapshot().await.unwrap();
            assert_eq!(snapshot.state.log, [id, "a", "b", "c"]);
        }
        assert_eq!(runner.threads().await.unwrap().len(), ids.len() - 1);
    }
}

#[tokio::test]
async fn a_dropped_run_is_recovered_without_repeating_a_committed_node() {
    let bench = Bench::new();
    let thread = bench.thread::<Line>();
    bench.probe.interrupt(thread.invoke(Log::update()), "b").await;
    let left = thread.snapshot().await.unwrap();
    assert_eq!((left.status, left.next), (Status::Running, Some(Line::B)));
    assert_eq!(thread.recover().await.unwrap().state.log, ["a", "b", "c"]);
    assert_eq!(bench.probe.runs(), ["a", "b", "b", "c"]);
}

#[tokio::test]
async fn an_active_run_refuses_writers_allows_readers_and_yields_to_cancel() {
    let bench = Bench::new();
    let thread = bench.thread::<Line>();
    bench.probe.plan("b", [Trouble::Hang]);
    let running = tokio::spawn(thread.invoke(Log::update()));
    bench.probe.reached("b").await;
    for run in [thread.recover(), thread.update(entry("x")), thread.restart_step()] {
        assert!(matches!(run.await, Err(Error::Busy(_))));
    }
    assert_eq!(thread.snapshot().await.unwrap().state.log, ["a"]);

    let cancelled = thread.cancel().await.unwrap();
    assert_eq!((cancelled.status, cancelled.next), (Status::Cancelled, None));
    assert!(matches!(running.await.unwrap(), Err(Error::Cancelled)));
    assert_eq!(thread.recover().await.unwrap().status, Status::Cancelled);
    assert_eq!(thread.invoke(Log::update()).await.unwrap().state.log, ["a", "a", "b", "c"]);
}

#[tokio::test]
async fn delete_stops_a_run_and_frees_the_id() {
    let bench = Bench::new();
    let thread = bench.thread::<Line>();
    bench.probe.plan("b", [Trouble::Hang]);
    let running = tokio::spawn(thread.invoke(entry("old")));
    bench.probe.reached("b").await;
    thread.delete().await.unwrap();
    assert!(matches!(running.await.unwrap(), Err(Error::Cancelled)));
    assert!(matches!(thread.snapshot().await, Err(Error::UnknownThread(_))));
    assert_eq!(thread.invoke(entry("new")).await.unwrap().state.log, ["new", "a", "b", "c"]);
}

#[tokio::test]
async fn threads_are_listed_by_graph_status_and_page() {
    let bench = Bench::new();
    let runner = bench.runner::<Reviewed>();
    for id in ["1", "2", "3", "4"] {
        runner.thread(id).invoke(Log::update()).await.unwrap();
        bench.runner::<Line>().thread(format!("{id}x")).invoke(Log::update()).await.unwrap();
    }
    runner.thread("2").resume_with(Log::update().approved(true)).await.unwrap();
    let ids = |found: Result<Vec<graph_runtime::store::ThreadInfo>, Error>| {
        found.unwrap().into_iter().map(|thread| thread.id).collect::<Vec<_>>()
    };
    assert_eq!(ids(runner.threads_with(Status::Paused).await), ["1", "3", "4"]);
    assert_eq!(ids(runner.threads_with(Status::Done).await), ["2"]);
    assert_eq!(ids(runner.page(Filter::All, Some("1"), 2).await), ["2", "3"]);
}

#[tokio::test]
async fn with_deps_serves_one_handle_only() {
    let (bench, own) = (Bench::new(), Probe::default());
    let thread = bench.thread::<Reviewed>();
    thread.with_deps(own.clone()).invoke(Log::update()).await.unwrap();
    thread.resume_with(Log::update().approved(true)).await.unwrap();
    assert_eq!(own.runs(), ["a"]);
    assert_eq!(bench.probe.runs(), ["review", "publish"]);
}

#[tokio::test]
async fn a_deferred_call_is_stored_and_left_to_recover() {
    let bench = Bench::new();
    let stored = bench.thread::<Line>().invoke(entry("in")).defer().await.unwrap();
    assert_eq!((stored.status, bench.probe.runs().len()), (Status::Running, 0));
    assert_eq!(bench.thread::<Line>().recover().await.unwrap().state.log, ["in", "a", "b", "c"]);
}

#[tokio::test]
async fn a_runner_sees_what_another_has_written() {
    let bench = Bench::new();
    let (first, second) = (bench.thread::<Line>(), bench.thread::<Line>());
    first.invoke(Log::update()).await.unwrap();
    second.update(entry("edit")).await.unwrap();
    assert_eq!(first.invoke(Log::update()).await.unwrap().state.log[3], "edit");
}

static COPIES: AtomicUsize = AtomicUsize::new(0);

/// Counts every clone and every decoding.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
#[serde(from = "String")]
struct Message(String);

impl From<String> for Message {
    fn from(text: String) -> Self {
        COPIES.fetch_add(1, Ordering::Relaxed);
        Self(text)
    }
}

impl Clone for Message {
    fn clone(&self) -> Self {
        self.0.clone().into()
    }
}

#[state]
struct Chat {
    #[reducer(append)]
    messages: Vec<Message>,
}

async fn say(_: &Chat, _: &Context) -> NodeResult<ChatUpdate> {
    Ok(Chat::update().messages(vec![Message("hello".into())]))
}

graph! {
    enum Chatting(state: Chat) { first = say, second = say, beside = say }
    START -> [first -> second, beside] -> END;
}

#[tokio::test]
async fn a_long_chat_neither_reloads_nor_clones_its_state_on_each_turn() {
    let thread = Runner::<Chatting>::new((), MemoryStore::new()).thread("t");
    // Held across the next turn, as callers do.
    let mut latest = thread.invoke(Chat::update()).await.unwrap();
    for turn in 2..=500 {
        latest = thread.invoke(Chat::update()).await.unwrap();
        assert_eq!(latest.state.messages.len(), 3 * turn);
    }
    let per_message = COPIES.load(Ordering::Relaxed) / latest.state.messages.len();
    assert!(per_message < 12, "each message was copied {per_message} times");
}

#[tokio::test]
async fn held_snapshots_never_change_and_never_hold_back_the_thread() {
    let thread = Bench::new().thread::<Line>();
    let mut random = fastrand::Rng::with_seed(1);
    let (mut held, mut expected) = (Vec::new(), Vec::new());
    for turn in 0..200 {
        expected.extend([turn.to_string(), "a".into(), "b".into(), "c".into()]);
        held.push((thread.invoke(entry(turn)).await.unwrap(), expected.len()));
        assert!(held.iter().all(|(snapshot, length)| snapshot.state.log == expected[..*length]));
        held.retain(|_| random.bool());
    }
}

async fn overwrite(state: &Log, _: &Cx) -> Wrote {
    Ok(Log::update().size(state.size + 1).text("x".repeat(1024)))
}

graph! {
    enum Churn(state: Log, probe: Probe) { #[unbounded] overwrite }
    START -> overwrite -> if state.size < 1000 { overwrite } else { END };
}

#[tokio::test]
async fn loading_follows_the_state_and_not_the_history() {
    let bench = Bench::new();
    bench.thread::<Churn>().invoke(Log::update()).await.unwrap();
    let (kept, loaded) = bench.sizes().await;
    assert!(kept > 1_000_000 && loaded < 40_000, "{kept} kept, {loaded} loaded");
    let thread = bench.thread::<Churn>();
    assert_eq!(thread.history().await.unwrap().len(), 1001);
    assert_eq!(thread.history_after(990).await.unwrap()[0].step, 991);
    for step in [1, 31, 32, 33, 500, 1001] {
        assert_eq!(thread.state_at(step).await.unwrap().size as u64, step - 1);
    }
}
