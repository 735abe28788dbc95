//! Watching a run.

use futures::TryStreamExt;
use graph_runtime::prelude::*;

use crate::support::*;

fn tell<G: Graph>(event: &Event<G>) -> String {
    fn verb<U>(activity: &Activity<U>) -> String {
        match activity {
            Activity::Started => "started".into(),
            Activity::Emitted(value) => format!("emitted {value}"),
            Activity::Retrying(error) => format!("retrying: {error}"),
            Activity::Failed(error) => format!("failed: {error}"),
            Activity::Updated(_) => "updated".into(),
            _ => "forwarded".into(),
        }
    }
    match event {
        Event::Accepted { .. } => "accepted".into(),
        Event::Node { node, item: None, activity } => format!("{} {}", node.name(), verb(activity)),
        Event::Node { node, item: Some(item), activity } => {
            format!("{}[{item}] {}", node.name(), verb(activity))
        }
        Event::Child { calls, node, activity, .. } => {
            format!("{}/{node} {}", calls.join("/"), verb(activity))
        }
        Event::Paused(_) => "paused".into(),
        Event::Finished(_) => "finished".into(),
        other => format!("{other:?}"),
    }
}

async fn told<G: Graph>(run: Run<G>) -> Vec<String> {
    run.stream().map_ok(|event| tell(&event)).try_collect().await.unwrap()
}

async fn chatter(state: &Log, cx: &Cx) -> Wrote {
    (0..state.size).for_each(|token| cx.emit(token));
    cx.deps().run("chatter").await.map(entry)
}

graph! {
    enum Chatter(state: Log, probe: Probe) { chatter }
    START -> chatter -> END;
}

async fn outer(_: &Log, cx: &Cx, _: u8) -> Wrote {
    cx.call::<Chatter>("inner", cx.shared_deps(), Log::update().size(1)).await?;
    Ok(entry("outer"))
}

graph! {
    enum Watched(state: Log, probe: Probe) { #[retry(1)] a, outer, #[pause] b }
    START -> a -> for item in [0_u8] { outer } -> b -> END;
}

#[tokio::test(start_paused = true)]
async fn events_come_in_order_from_nodes_tasks_and_children() {
    let bench = Bench::new();
    let thread = bench.thread::<Watched>();
    bench.probe.plan("a", [Trouble::Fail]);
    let expected = [
        "accepted",
        "a started",
        "a retrying: a broke",
        "a updated",
        "outer[0] started",
        "inner/chatter started",
        "inner/chatter emitted 0",
        "inner/chatter updated",
        "outer[0] updated",
        "paused",
    ];
    assert_eq!(told(thread.invoke(Log::update())).await, expected);
    assert_eq!(told(thread.resume()).await, ["accepted", "b started", "b updated", "finished"]);
}

#[tokio::test]
async fn updates_are_typed_and_a_failure_ends_the_stream_with_its_error() {
    let bench = Bench::new();
    bench.probe.plan("c", [Trouble::Fail]);
    let mut events = bench.thread::<Line>().invoke(Log::update()).stream();
    let (mut seen, mut last) = (Log::default(), String::new());
    let end = loop {
        match events.next().await.unwrap() {
            Ok(Event::Node { activity: Activity::Updated(update), .. }) => {
                seen.merge(update).unwrap()
            }
            Ok(event) => last = tell(&event),
            failure => break failure,
        }
    };
    assert_eq!((seen.log.join(""), last), ("ab".into(), "c failed: c broke".into()));
    refused(end, &["`c`"]);
    assert!(events.next().await.is_none());
}

graph! {
    enum Long(state: Log, probe: Probe) { #[unbounded] a }
    START -> a -> if state.log.len() < 3000 { a } else { END };
}

#[tokio::test(start_paused = true)]
async fn a_run_waits_for_a_slow_reader_and_outlives_a_dropped_one() {
    let bench = Bench::new();
    let thread = bench.thread::<Long>();
    let mut events = thread.invoke(Log::update()).stream();
    events.next().await.unwrap().unwrap();
    tokio::time::sleep(std::time::Duration::from_secs(60)).await;
    assert!((500..520).contains(&bench.probe.count("a")), "{}", bench.probe.count("a"));
    drop(events);
    assert_eq!(thread.recover().await.unwrap().state.log.len(), 3000);
    assert_eq!(bench.probe.count("a"), 3000);
}

#[tokio::test]
async fn a_flood_of_emitted_values_is_cut_and_counted() {
    let mut events = Bench::new().thread::<Chatter>().invoke(Log::update().size(70_000)).stream();
    let (mut seen, mut dropped) = (0, 0);
    while let Some(event) = events.next().await {
        match event.unwrap() {
            Event::Lagged(count) => dropped += count,
            event => seen += u64::from(event.emitted().is_some()),
        }
    }
    assert_eq!((seen, dropped), (65_536, 70_000 - 65_536));
}

struct NeverSerialized;

impl serde::Serialize for NeverSerialized {
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        panic!("an unwatched run serialized what it emitted")
    }
}

async fn mutter(_: &Log, cx: &Cx) -> Wrote {
    cx.emit(NeverSerialized);
    Ok(entry("quiet"))
}

graph! {
    enum Unwatched(state: Log, probe: Probe) { mutter }
    START -> mutter -> END;
}

#[tokio::test]
async fn an_unwatched_run_pays_nothing_for_emit() {
    let done = Bench::new().thread::<Unwatched>().invoke(Log::update()).await.unwrap();
    assert_eq!(done.state.log, ["quiet"]);
}

async fn timed_call(_: &Log, cx: &Cx) -> Wrote {
    Ok(entry(cx.call::<Long>("child", cx.shared_deps(), Log::update()).await?.log.len()))
}

graph! {
    enum Timed(state: Log, probe: Probe) { #[timeout(10s)] timed_call }
    START -> timed_call -> END;
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_does_not_use_up_a_timeout() {
    let thread = Bench::new().thread::<Timed>();
    let mut events = thread.invoke(Log::update()).stream();
    events.next().await.unwrap().unwrap();
    tokio::time::sleep(std::time::Duration::from_secs(60)).await;
    assert_eq!(thread.snapshot().await.unwrap().state.log, ["3000"]);
}
