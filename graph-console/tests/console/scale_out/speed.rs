//! The figures of `.ci/scale-out speed`. No time is asserted.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};

use super::{cluster::Cluster, load::input};
use crate::support::{Server, ids};

/// Few, so that they run out before the cores of a small machine do.
const SLOTS: u64 = 8;
/// `plan`, `fetch`, `square` and `add` come one after another before the pause.
const WAITS: u64 = 4;

/// How many threads a second get from their first request to their pause.
async fn throughput(workers: u64, threads: u64, wait_ms: u64) -> f64 {
    let cluster = Cluster::of_batches();
    let store = ["--store", &cluster.url];
    let slots = ["--max-runs", &SLOTS.to_string()];
    let _workers = cluster.workers(workers as usize, &[store, slots].concat());
    let server = Server::start(&cluster.cli, &store);

    let started = Instant::now();
    let start =
        async |thread: u64| server.invoke(&thread.to_string(), input(thread, wait_ms)).await;
    stream::iter(0..threads).for_each_concurrent(8, start).await;
    while !ids(&server.get("threads?status=running&limit=1").await).is_empty() {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!(ids(&server.get("threads?status=paused&limit=1000").await).len() as u64, threads);
    threads as f64 / seconds
}

#[tokio::test]
#[ignore = "a benchmark, which needs PostgreSQL and Temporal"]
async fn of_1_2_and_4_workers() {
    println!("\nThreads of 8 nodes, {WAITS} of them in a row. Each worker has {SLOTS} slots.\n");
    println!("| Workers | A node waits | Threads | Threads a second | With no overhead |");
    println!("|---|---|---|---|---|");
    for (workers, wait_ms) in [(1, 1000), (2, 1000), (4, 1000), (4, 0)] {
        let threads = 6 * SLOTS * workers;
        let measured = throughput(workers, threads, wait_ms).await;
        let ideal = (workers * SLOTS * 1000).checked_div(WAITS * wait_ms);
        let ideal = ideal.map(|ideal| ideal.to_string()).unwrap_or_default();
        println!("| {workers} | {wait_ms} ms | {threads} | {measured:.1} | {ideal} |");
    }
}
