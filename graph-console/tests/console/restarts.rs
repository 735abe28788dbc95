//! How a server ends, and what the next one does.

use std::fs;

use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;

use crate::support::{Process, Server, create, desk, logged, stderr, wait_for};

#[tokio::test]
async fn after_a_kill_work_goes_on_and_pauses_and_failures_stay() {
    let cli = desk();
    create(&cli, "broken");
    cli.fails(&["run", "x", "--thread", "failed"]);
    fs::remove_file(cli.path().join("broken")).unwrap();
    cli.json(&["run", "x", "--thread", "paused"]);
    let server = Server::start(&cli, &["--max-runs", "1", "--tone", "!"]);
    server.invoke("running", json!({ "gated": true })).await;
    wait_for("the run", || logged(&cli, "write running") == 1);
    server.invoke("queued", json!({})).await;
    drop(server);

    create(&cli, "gate");
    let server = Server::start(&cli, &["--tone", "?"]);
    for thread in ["running", "queued"] {
        assert_eq!(server.reaches(thread, "paused").await["state"]["draft"], "On .!");
        assert_eq!(logged(&cli, &format!("gather {thread}")), 1);
    }
    assert_eq!(server.get("threads/paused").await["step"], 3);
    assert_eq!(server.get("threads/failed").await["status"], "failed");
}

#[tokio::test]
async fn a_deadline_wakes_its_thread_whoever_started_it() {
    let cli = desk();
    cli.json(&["run", "x", "--thread", "before", "--set", "nap_ms=500"]);
    let server = Server::start(&cli, &[]);
    server.invoke("during", json!({ "nap_ms": 500 })).await;
    server.invoke("later", json!({ "nap_ms": 3_600_000 })).await;
    server.reaches("before", "paused").await;
    server.reaches("during", "paused").await;
    server.reaches("later", "sleeping").await;
}

#[tokio::test]
async fn sigterm_lets_the_running_node_finish_and_starts_no_other() {
    let cli = desk();
    let mut server = Server::start(&cli, &["--max-runs", "1", "--drain", "600"]);
    let mut guest = Process::gated(&cli, "running");
    server.invoke("queued", json!({})).await;
    let _stream = server.request(Method::GET, "events").send().await.unwrap();
    let _idle = std::net::TcpStream::connect(
        server.url.trim_start_matches("http://").trim_end_matches('/'),
    )
    .unwrap();
    server.process.signal(Signal::TERM);
    assert!(stderr(&guest.finish()).contains("the server stopped"));
    create(&cli, "gate");
    assert_eq!(server.process.finish().status.code(), Some(0));
    assert_eq!(cli.json(&["show", "running"])["status"], "paused");
    assert_eq!((logged(&cli, "write running"), logged(&cli, "gather queued")), (1, 0));
}

#[tokio::test]
async fn a_node_that_outlasts_the_drain_is_left_for_the_next_start() {
    let cli = desk();
    let mut server = Server::start(&cli, &["--drain", "0"]);
    server.invoke("t", json!({ "gated": true })).await;
    wait_for("the run", || logged(&cli, "write t") == 1);
    server.process.signal(Signal::TERM);
    assert!(stderr(&server.process.finish()).contains("nodes still running"));
    create(&cli, "gate");
    Server::start(&cli, &[]).reaches("t", "paused").await;
}

#[tokio::test]
async fn a_thread_whose_options_fail_is_tried_again() {
    let cli = desk();
    let notes = cli.path().join("notes");
    fs::create_dir(&notes).unwrap();
    cli.json(&["run", "x", "--thread", "t", "--notes", "notes"]);
    cli.json(&["fork", "t", "--step", "1", "--thread", "f"]);
    fs::remove_dir_all(&notes).unwrap();
    let mut server = Server::start(&cli, &[]);
    server.process.hear("there is no folder");
    fs::create_dir(&notes).unwrap();
    server.reaches("f", "paused").await;
}

#[test]
fn a_server_that_cannot_work_says_so_at_once() {
    let cli = desk();
    assert!(
        cli.fails(&["serve", "--port", "0", "--notes", "absent"]).contains("there is no folder")
    );
    let server = Server::start(&cli, &[]);
    assert!(cli.fails(&["serve", "--port", "0"]).contains("in use by process"));
    let port = server.url.trim_end_matches('/').rsplit(':').next().unwrap();
    assert!(desk().fails(&["serve", "--port", port]).contains("cannot listen"));
}
