//! One writer among several processes.

use std::time::{Duration, SystemTime};

use graph_runtime::{
    Error,
    prelude::*,
    store::{ClaimMode, StoreError},
};
use rustix::process::Signal;
use tokio::task::JoinSet;

use crate::{
    counter::{Probe, assert_counted, goal},
    server::{Process, client, connect, control, empty_schema, say, setting, wait_for},
};

/// Blocks its only thread in the second node, until it is told to go on.
#[tokio::test]
#[ignore = "started by the other tests"]
async fn as_a_process() {
    let probe = Probe::new(|number| {
        if number == 1 {
            say("in the node");
        }
    });
    let runner = probe.runner(connect(&setting("STORE_URL")).await);
    match runner.thread("t").invoke(goal(3)).await {
        Ok(_) => say("done"),
        Err(error) => say(&format!("{error:?} after {:?}", probe.runs("t"))),
    }
}

fn holder(url: &str) -> Process {
    let mut holder = Process::start("claims", url);
    assert_eq!(holder.hear(), "in the node");
    holder
}

/// A time by the database's clock.
async fn time(url: &str, expression: &str) -> SystemTime {
    let sql = format!("SELECT {expression} FROM graph_threads");
    client(url).await.query_one(&sql, &[]).await.unwrap().get(0)
}

/// Finishes the thread as soon as that is allowed.
async fn take_over(url: &str) {
    let probe = Probe::idle();
    let thread = probe.runner(connect(url).await).thread("t");
    wait_for("the claim to expire", async || match thread.recover().await {
        Err(Error::Busy(_)) => false,
        outcome => outcome.map(|_| true).unwrap(),
    })
    .await;
    assert_counted(&thread, 3).await;
    assert_eq!(probe.runs("t"), [1, 2]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn a_frozen_process_loses_its_claim_and_its_write_is_refused() {
    let url = empty_schema().await;
    let mut frozen = holder(&url);
    frozen.signal(Signal::STOP);
    let expires = time(&url, "expires").await;
    take_over(&url).await;
    assert!(time(&url, "clock_timestamp()").await > expires);

    frozen.go_on();
    frozen.signal(Signal::CONT);
    assert_eq!(frozen.hear(), "Cancelled after [0, 1]");
    assert_counted(&Probe::idle().runner(connect(&url).await).thread("t"), 3).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn only_the_databases_clock_and_epoch_count() {
    let url = empty_schema().await;
    let (first, second, database) = (connect(&url).await, connect(&url).await, client(&url).await);
    Probe::idle().runner(first.clone()).thread("t").invoke(goal(1)).await.unwrap();
    let (old, head) = first.claim("t", ClaimMode::Refuse).await.unwrap();
    assert!(matches!(second.claim("t", ClaimMode::Refuse).await, Err(StoreError::Busy)));

    // To both stores no time has passed. A renewal may come in between, so this may take two tries.
    let new = loop {
        let age = "UPDATE graph_threads SET expires = clock_timestamp() - interval '1 hour'";
        database.batch_execute(age).await.unwrap();
        match second.claim("t", ClaimMode::Refuse).await {
            Err(StoreError::Busy) => {}
            claimed => break claimed.unwrap().0,
        }
    };
    assert!(new.epoch() > old.epoch());
    let mut late = head.clone().unwrap();
    late.step += 1;
    assert!(matches!(old.append(&Default::default(), &late).await, Err(StoreError::Fenced)));
    assert!(matches!(old.delete().await, Err(StoreError::Fenced)));
    old.fenced().await;
    old.release().await;
    let found = first.head("t").await.unwrap().unwrap();
    assert_eq!((Some(found.head), found.active), (head, true));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn a_node_that_blocks_its_runtime_keeps_the_claim() {
    let url = empty_schema().await;
    let mut holder = holder(&url);
    let first_expiry = time(&url, "expires").await;
    let is_renewed = async || time(&url, "expires").await > first_expiry + Duration::from_secs(5);
    wait_for("renewals", is_renewed).await;
    holder.go_on();
    assert_eq!(holder.hear(), "done");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn after_a_restart_holders_get_time_to_renew() {
    let url = empty_schema().await;
    drop(holder(&url));
    let expire = "UPDATE graph_threads SET expires = clock_timestamp() - interval '1 hour'";
    client(&url).await.batch_execute(expire).await.unwrap();
    control("postgres_restart").await;
    take_over(&url).await;
    let grace = time(&url, "pg_postmaster_start_time() + interval '4 seconds'").await;
    assert!(time(&url, "clock_timestamp()").await > grace);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn of_stores_that_claim_at_once_one_wins() {
    let (url, mut stores) = (empty_schema().await, Vec::new());
    for _ in 0..4 {
        stores.push(connect(&url).await);
    }
    for thread in 0..25 {
        let claims = stores
            .iter()
            .cloned()
            .map(|store| async move { store.claim(&thread.to_string(), ClaimMode::Refuse).await });
        let claims = JoinSet::from_iter(claims).join_all().await;
        let refused = claims.iter().filter(|claim| matches!(claim, Err(StoreError::Busy)));
        assert_eq!((claims.iter().flatten().count(), refused.count()), (1, 3));
    }
}
