//! Three workers, two servers and 200 threads, while something goes wrong.

use std::{
    collections::BTreeSet,
    sync::atomic::Ordering::SeqCst,
    time::{Duration, Instant},
};

use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;
use tokio::time::sleep;

use super::{
    cluster::{Cluster, shell_aside},
    ledger::{Entry, audit, entries, open_in},
    load::{Load, THREADS, input},
};
use crate::support::{PATIENCE, Process, Server, create};

const LONGEST_TAKEOVER_MS: i64 = 10_000;

fn staffed() -> (Cluster, Vec<Process>, [Server; 2]) {
    let cluster = Cluster::of_batches();
    let (workers, servers) = (cluster.workers(3, &[]), [cluster.server(), cluster.server()]);
    (cluster, workers, servers)
}

async fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        sleep(Duration::from_millis(250)).await;
    }
}

/// Kills the worker, and gives how long each thread that it was running took to go on elsewhere.
async fn kill(cluster: &Cluster, worker: Process) -> Vec<i64> {
    let (pid, killed) = (worker.0.id(), jiff::Timestamp::now().as_millisecond());
    drop(worker);
    let before = entries(cluster);
    let orphans: BTreeSet<_> = open_in(&before, pid).iter().map(|it| &it.thread).collect();
    eventually("other workers to take over", || {
        let since = entries(cluster).split_off(before.len());
        let next = |thread: &String| since.iter().find(|entry| entry.thread == *thread);
        orphans.iter().map(|thread| Some(next(thread)?.ms - killed)).collect()
    })
    .await
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Temporal"]
async fn killed_workers_are_replaced_and_no_stored_node_runs_again() {
    let (cluster, mut workers, servers) = staffed();
    let load = Load { at_once: 16, ..Load::on(&servers) };
    let (mut kills, mut takeovers) = (0, Vec::new());
    let killer = async {
        while load.done.get() < THREADS {
            sleep(Duration::from_millis(fastrand::u64(200..1500))).await;
            takeovers.extend(kill(&cluster, workers.swap_remove(fastrand::usize(..3))).await);
            workers.extend(cluster.workers(1, &[]));
            kills += 1;
        }
    };
    tokio::join!(load.run(), killer);

    let in_vain = audit(&cluster, &servers[0], 0..THREADS).await;
    let (count, longest) = (takeovers.len(), takeovers.iter().max().unwrap());
    println!(
        "{kills} kills, {count} takeovers, the longest {longest} ms, {in_vain} attempts in vain"
    );
    assert!(count >= 5 && in_vain >= count, "the kills missed the work");
    assert!(*longest < LONGEST_TAKEOVER_MS, "{takeovers:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Temporal"]
async fn the_write_of_a_worker_that_was_frozen_is_refused() {
    let (cluster, workers, servers) = staffed();
    let load = Load { wait_ms: 200, ..Load::on(&servers) };
    let thread = THREADS.to_string();
    let logged = async |what, wanted: &dyn Fn(&Entry) -> bool| {
        let found = || entries(&cluster).into_iter().find(|it| it.thread == thread && wanted(it));
        eventually(what, found).await
    };
    let freezer = async {
        load.reaches(THREADS / 4).await;
        let mut gated = input(THREADS, 0);
        gated["gated"] = true.into();
        servers[0].invoke(&thread, gated).await;
        let first = logged("a worker to begin", &|_| true).await;
        let frozen = workers.iter().find(|worker| worker.0.id() == first.pid).unwrap();
        frozen.signal(Signal::STOP);
        let second = logged("another to take over", &|entry| entry.pid != first.pid).await;
        println!("taken over {} ms after the frozen worker began", second.ms - first.ms);

        // The successor has yet to finish the node when the first worker tries to store it.
        create(&cluster.cli, &format!("gate-{}", first.pid));
        frozen.signal(Signal::CONT);
        logged("it to finish its node", &|entry| entry.is_end && entry.pid == first.pid).await;
        let refused = || (cluster.relay.traffic.refused.load(SeqCst) > 0).then_some(());
        eventually("PostgreSQL to refuse its write", refused).await;
        let complaint = format!("thread {thread}: the run stopped");
        eventually("it to say so", || cluster.complaints().find(&complaint)).await;
        let view = servers[1].get(&format!("threads/{thread}")).await;
        assert_eq!((&view["next"], &view["state"]["receipts"]), (&json!("plan"), &json!([])));

        create(&cluster.cli, &format!("gate-{}", second.pid));
        let paused = servers[1].reaches(&thread, "paused").await;
        assert_eq!(paused["state"]["receipts"][0], second.receipt);
        assert_eq!(servers[1].post(&format!("threads/{thread}/approve"), json!({})).await.0, 202);
        servers[0].reaches(&thread, "done").await;
    };
    tokio::join!(load.run(), freezer);
    assert!(audit(&cluster, &servers[0], 0..THREADS + 1).await > 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Temporal"]
async fn crashes_of_both_services_and_lost_replies_lose_nothing() {
    let (cluster, mut workers, servers) = staffed();
    cluster.relay.traffic.lose_every.store(25, SeqCst);
    let load = Load { wait_ms: 200, expects_outages: true, ..Load::on(&servers) };
    let saboteur = async {
        // Each is away for longer than a claim or a heartbeat lasts.
        for (done, crash) in [
            (THREADS / 4, "postgres_stop immediate && sleep 5 && postgres_resume"),
            (THREADS / 2, "temporal_kill && sleep 5 && temporal_resume"),
        ] {
            load.reaches(done).await;
            let is_at_work =
                |worker: &Process| !open_in(&entries(&cluster), worker.0.id()).is_empty();
            eventually("a node to be running", || workers.iter().any(is_at_work).then_some(()))
                .await;
            assert!(load.done.get() < THREADS);
            shell_aside(crash).await;
        }
    };
    tokio::join!(load.run(), saboteur);

    let in_vain = audit(&cluster, &servers[0], 0..THREADS).await;
    let lost = cluster.relay.traffic.lost.load(SeqCst);
    println!("{lost} replies to commits lost, {in_vain} attempts in vain");
    assert!(lost >= 40, "too few replies were lost");
    assert!(workers.iter_mut().all(|worker| worker.0.try_wait().unwrap().is_none()));
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Temporal"]
async fn two_approvals_at_once_through_two_servers_publish_once() {
    let (cluster, _workers, servers) = staffed();
    Load { wait_ms: 0, approves_twice: true, ..Load::on(&servers) }.run().await;

    audit(&cluster, &servers[1], 0..THREADS).await;
    let entries = entries(&cluster);
    let published = entries.iter().filter(|entry| entry.node == "publish" && !entry.is_end);
    assert_eq!(published.count() as u64, THREADS);
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Temporal"]
async fn an_approval_is_acted_on_although_its_server_dies_with_the_commit() {
    let cluster = Cluster::of_batches();
    let _worker = cluster.workers(1, &["--store", &cluster.url]);
    let (doomed, witness) =
        (cluster.server(), Server::start(&cluster.cli, &["--store", &cluster.url]));
    doomed.invoke("0", input(0, 0)).await;
    witness.reaches("0", "paused").await;

    // The commit comes long after the signal, and the server never hears of it.
    cluster.relay.traffic.is_stalling.store(true, SeqCst);
    let approval = doomed.request(Method::POST, "threads/0/approve").json(&json!({})).send();
    let death = async {
        let is_stored = || (cluster.relay.traffic.lost.load(SeqCst) > 0).then_some(());
        eventually("the commit", is_stored).await;
        doomed.process.signal(Signal::KILL);
    };
    assert!(tokio::join!(approval, death).0.is_err());

    witness.reaches("0", "done").await;
    assert_eq!(audit(&cluster, &witness, 0..1).await, 0);
}
