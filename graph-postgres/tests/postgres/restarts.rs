//! The server stops under a run.

use std::sync::{Mutex, mpsc};

use crate::{
    counter::{Probe, assert_counted, goal},
    server::{connect, control, empty_schema, wait_for},
};

const THREADS: [&str; 4] = ["a", "b", "c", "d"];

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn runs_go_on_through_a_restart_and_a_crash() {
    let (url, probe) = (empty_schema().await, Probe::idle());
    // A commit must wait for the disk even where that is not the default.
    let runner = probe.runner(connect(&format!("{url}%20-csynchronous_commit%3Doff")).await);
    let runs = THREADS.map(|id| tokio::spawn(runner.thread(id).invoke(goal(usize::MAX))));
    let progress = async || {
        let before = THREADS.map(|id| probe.runs(id).len());
        for (id, before) in THREADS.into_iter().zip(before) {
            wait_for("more steps", async || probe.runs(id).len() > before + 20).await;
        }
    };
    for restart in ["postgres_restart fast", "postgres_restart immediate"] {
        progress().await;
        control(restart).await;
    }
    progress().await;

    for (id, run) in THREADS.into_iter().zip(runs) {
        let stored = runner.thread(id).cancel().await.unwrap().state.numbers.clone();
        let _ = run.await.unwrap();
        let ran = probe.runs(id);
        assert_eq!(ran, Vec::from_iter(0..ran.len()));
        // The cancellation may have refused the last one.
        assert!(ran.starts_with(&stored) && ran.len() - stored.len() <= 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn a_run_that_gives_up_on_the_server_is_recovered_later() {
    let url = empty_schema().await;
    let (open, gate) = mpsc::channel::<()>();
    let gate = Mutex::new(gate);
    let probe = Probe::new(move |number| {
        if number == 1 {
            let _ = tokio::task::block_in_place(|| gate.lock().unwrap().recv());
        }
    });
    let thread = probe.runner(connect(&url).await).thread("t");
    let run = tokio::spawn(thread.invoke(goal(3)));
    wait_for("the second node", async || probe.runs("t") == [0, 1]).await;

    control("postgres_stop immediate").await;
    drop(open);
    let outcome = run.await;
    control("postgres_resume").await;
    let error = outcome.unwrap().unwrap_err().to_string();
    assert!(error.contains("cannot use PostgreSQL at 127.0.0.1:"), "{error}");

    thread.recover().await.unwrap();
    assert_counted(&thread, 3).await;
    assert_eq!(probe.runs("t"), [0, 1, 1, 2]);
}
