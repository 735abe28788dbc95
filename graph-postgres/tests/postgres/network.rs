//! What crosses the network, and what happens when it does not.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use graph_runtime::prelude::*;
use tokio::task::JoinSet;

use crate::{
    counter::{Probe, assert_counted, goal},
    proxy::Proxy,
    server::{client, connect, empty_schema, wait_for},
};

const BIND_COMPLETE: u8 = b'2';

fn contains(reply: &[u8], text: &str) -> bool {
    reply.windows(text.len()).any(|part| part == text.as_bytes())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn a_step_takes_one_round_trip() {
    let (proxy, url) = Proxy::start(&empty_schema().await).await;
    let runner = Probe::idle().runner(connect(&(url + "&pool_size=1")).await);
    let round_trips = async |steps: usize| {
        let before: usize = proxy.round_trips()[1];
        runner.thread(steps.to_string()).invoke(goal(steps)).await.unwrap();
        proxy.round_trips()[1] - before
    };
    // The first connection ended on finding no schema. The second prepares its statements here,
    // and a third only renews claims, by the clock.
    round_trips(1).await;
    for steps in [10, 500] {
        // The claim, the input, the steps and the release.
        assert_eq!(round_trips(steps).await, 1 + 1 + steps + 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn a_commit_whose_reply_is_lost_counts_once() {
    let direct = empty_schema().await;
    let (proxy, url) = Proxy::start(&direct).await;
    let (probe, lost_writes) = (Probe::idle(), Arc::new(AtomicUsize::new(0)));
    let runner = probe.runner(connect(&url).await);

    // Every statement loses its first reply, but for renewals, which give no rows.
    let (mut is_first, lost) = (false, Arc::clone(&lost_writes));
    proxy.lose(move |reply| {
        if reply[0] != BIND_COMPLETE || contains(reply, "SELECT 0") {
            return false;
        }
        is_first = !is_first;
        lost.fetch_add(usize::from(is_first && contains(reply, "stored")), SeqCst);
        is_first
    });
    assert_eq!(runner.thread("t").invoke(goal(3)).await.unwrap().status, Status::Done);
    assert_eq!((lost_writes.load(SeqCst), probe.runs("t")), (4, vec![0, 1, 2]));
    let witness = probe.runner(connect(&direct).await);
    assert_counted(&witness.thread("t"), 3).await;

    runner.thread("t").fork(2, "fork").await.unwrap();
    runner.thread("t").delete().await.unwrap();
    let left = witness.threads().await.unwrap();
    assert_eq!(Vec::from_iter(left.iter().map(|info| (&*info.id, info.active))), [("fork", false)]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn a_run_goes_on_when_all_its_connections_fall_silent() {
    let direct = empty_schema().await;
    let (proxy, url) = Proxy::start(&direct).await;
    let store = connect(&url).await;

    // Reads that wait for a lock together leave the pool full.
    let (locker, mut reads) = (client(&direct).await, JoinSet::new());
    locker.batch_execute("BEGIN; LOCK graph_values").await.unwrap();
    for store in std::iter::repeat_n(store.clone(), 10) {
        reads.spawn(async move { store.get(b"key").await.unwrap() });
    }
    wait_for("ten connections", async || proxy.round_trips().len() > 10).await;
    locker.batch_execute("COMMIT").await.unwrap();
    reads.join_all().await;

    let probe = Probe::new(move |number| {
        if number == 1 {
            proxy.silence();
        }
    });
    let thread = probe.runner(store).thread("t");
    thread.invoke(goal(3)).await.unwrap();
    assert_counted(&thread, 3).await;
    assert_eq!(probe.runs("t"), [0, 1, 2]);
}
