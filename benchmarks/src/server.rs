//! The server under load, and the command line, as real processes over loopback.

mod process;
pub(crate) mod program;

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::ensure;
use futures::{StreamExt, TryStreamExt, stream};
use graph_runtime::prelude::*;
use process::{Server, command};
use program::{Paper, Review};
use serde_json::{Value, json};

/// The most threads that are stored. Every other size follows from it.
pub(crate) const FULL_SIZE: usize = 100_000;
const TIME_TARGET: Duration = Duration::from_millis(50);
const MEMORY_TARGET_MIB: f64 = 100.0;
/// Both ends stay well within the usual limit of 1,024 open files.
const CONNECTIONS: usize = 250;
const SAMPLES: usize = 9;
/// Of the stored threads, one in so many waits for a person.
const PAUSED_SHARE: usize = 10;

pub(crate) fn run(size: usize) -> anyhow::Result<()> {
    ensure!(size >= 1000, "the size must be at least 1000");
    tokio::runtime::Runtime::new()?.block_on(async {
        println!("| Measure | Result | Target |\n|---|--:|---|");
        at_once(size / 100).await?;
        start_up().await?;
        many_stored(size).await?;

        let (threads, steps) = (size / 100, size / 1000);
        let (usual, large) = (commands(threads, steps), commands(10 * threads, 10 * steps));
        println!(
            "\nThe usual size is a store of {threads} threads, and a thread of {steps} steps."
        );
        println!("\n| Command | Usual size | Ten times that | Growth |\n|---|--:|--:|--:|");
        for ((name, usual), (_, large)) in usual.await?.into_iter().zip(large.await?) {
            let growth = large.div_duration_f64(usual);
            println!("| `{name}` | {usual:.1?} | {large:.1?} | {growth:.1}x |");
        }
        Ok(())
    })
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}

fn print_against_target(name: &str, time: Duration) {
    println!("| {name} | {time:.1?} | under {TIME_TARGET:?}: {} |", verdict(time < TIME_TARGET));
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The median time of `operation`.
async fn sample(operation: impl AsyncFn() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let start = Instant::now();
        operation().await?;
        times.push(start.elapsed());
    }
    Ok(median(times))
}

/// Does `work` for each number below `count`, many at a time.
async fn for_each<F>(count: usize, work: impl Fn(usize) -> F) -> anyhow::Result<()>
where
    F: Future<Output = anyhow::Result<()>>,
{
    stream::iter(0..count).map(work).buffer_unordered(CONNECTIONS).try_collect().await
}

fn rows(page: &Value) -> usize {
    page["threads"].as_array().map_or(0, Vec::len)
}

/// No thread's first node ends before all have begun. They then pause, and are approved.
async fn at_once(count: usize) -> anyhow::Result<()> {
    let store = tempfile::tempdir()?;
    let running = Server::start(store.path(), &["--max-runs", &count.to_string()])?;
    let (server, start) = (&running, Instant::now());
    for_each(count, |id| async move {
        let input =
            json!({ "update": { "topic": id.to_string(), "together": count, "rounds": 3 } });
        server.post(&format!("threads/{id}/invoke"), input).await.map(drop)
    })
    .await?;
    server.until_idle().await?;
    for_each(count, |id| async move {
        server.post(&format!("threads/{id}/approve"), json!({})).await.map(drop)
    })
    .await?;
    server.until_idle().await?;
    let (time, peak) = (start.elapsed(), server.peak_mib()?);

    // The server is killed, so only what is on disk counts.
    drop(running);
    let runner = Runner::<Review>::new(Default::default(), SledStore::open(store.path())?);
    for id in (0..count).map(|id| id.to_string()) {
        let end = runner.thread(&id).snapshot().await?;
        let is_whole = end.state.drafts.len() == 3 && end.state.published == [&*id];
        ensure!(end.status == Status::Done && is_whole, "thread {id} was lost");
    }
    println!("| {count} threads at once, run and approved | {time:.1?} | none lost: met |");
    let met = verdict(peak < MEMORY_TARGET_MIB);
    println!("| the server's peak memory | {peak:.0} MiB | under {MEMORY_TARGET_MIB} MiB: {met} |");
    Ok(())
}

async fn start_up() -> anyhow::Result<()> {
    let store = tempfile::tempdir()?;
    command(store.path(), "run --thread t")?;
    for (name, line) in [("`graph`, which opens no store", "graph"), ("`show`", "show t")] {
        let time = sample(async || command(store.path(), line).map(drop)).await?;
        print_against_target(&format!("start-up: {name}"), time);
    }
    Ok(())
}

/// Stores threads with one draft each.
async fn fill(store: &Path, count: usize) -> anyhow::Result<()> {
    let runner = &Runner::<Review>::new(Default::default(), SledStore::open(store)?);
    for_each(count, |id| async move {
        let thread = runner.thread(format!("stored-{id}"));
        thread.invoke(Paper::update().topic(id.to_string())).await?;
        if id % PAUSED_SHARE != 0 {
            thread.resume_with(Paper::update().approved(true)).await?;
        }
        Ok(())
    })
    .await
}

async fn many_stored(count: usize) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (store, paused) = (folder.path(), count.div_ceil(PAUSED_SHARE));
    fill(store, count).await?;
    let listings = async |how: &str| {
        for (line, found) in [("threads", count), ("threads --status paused", paused)] {
            let list = async || {
                ensure!(rows(&command(store, line)?) == found.min(1000));
                Ok(())
            };
            print_against_target(&format!("{count} stored: `{line}`, {how}"), sample(list).await?);
        }
        let time = sample(async || command(store, "show stored-0").map(drop)).await?;
        println!("| {count} stored: `show`, {how} | {time:.1?} | |");
        anyhow::Ok(())
    };
    listings("with no server").await?;

    let start = Instant::now();
    let server = Server::start(store, &[])?;
    println!("| {count} stored: the server's start | {:.1?} | |", start.elapsed());
    let inbox = async || {
        ensure!(rows(&server.get("inbox").await?) == paused.min(100));
        Ok(())
    };
    let start = Instant::now();
    inbox().await?;
    print_against_target(&format!("{count} stored: the first inbox"), start.elapsed());
    print_against_target(&format!("{count} stored: the inbox"), sample(inbox).await?);
    listings("through the server").await?;
    println!("| {count} stored: the server's peak memory | {:.0} MiB | |", server.peak_mib()?);
    Ok(())
}

/// Each command with the status that it leaves.
const SCRIPT: [(&str, Option<&str>); 17] = [
    ("run --thread t --set asks=true --set rounds=STEPS", Some("paused")),
    ("answer t yes", Some("paused")),
    ("show t", Some("paused")),
    ("show t --markdown", Some("paused")),
    ("history t", None),
    ("follow t", Some("paused")),
    ("edit t --set topic=edited", Some("paused")),
    ("fork t --thread f", Some("paused")),
    ("reject t", Some("paused")),
    ("recover t", Some("paused")),
    ("approve t", Some("done")),
    ("cancel f", Some("cancelled")),
    ("prune t --keep 1", None),
    ("delete t", None),
    ("threads", None),
    ("export all.jsonl", None),
    ("import all.jsonl --store copy", None),
];

/// The median time of each command of three rounds, with no server.
async fn commands(threads: usize, steps: usize) -> anyhow::Result<Vec<(&'static str, Duration)>> {
    let store = tempfile::tempdir()?;
    fill(store.path(), threads).await?;
    let mut times = vec![Vec::new(); SCRIPT.len()];
    for _ in 0..3 {
        for ((line, status), times) in SCRIPT.into_iter().zip(&mut times) {
            let start = Instant::now();
            let reply = command(store.path(), &line.replace("STEPS", &steps.to_string()))?;
            times.push(start.elapsed());
            ensure!(reply["status"].as_str() == status, "`{line}` left {}", reply["status"]);
        }
        command(store.path(), "delete f")?;
        std::fs::remove_file(store.path().join("all.jsonl"))?;
        std::fs::remove_dir_all(store.path().join("copy"))?;
    }
    Ok(SCRIPT.into_iter().map(|(line, _)| line).zip(times.into_iter().map(median)).collect())
}
