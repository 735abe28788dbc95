//! `--store postgres://...`, on the server that `.ci/postgres` starts.

use std::{
    process::Command,
    time::{SystemTime, UNIX_EPOCH},
};

use reqwest::Url;
use serde_json::json;

use crate::support::{Process, Server, create, desk, ids, logged, object, stderr, wait_for};

/// The URL of a new database.
fn database(name: &str) -> String {
    let library = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/lib/postgres.sh");
    let name =
        format!("{name}_{}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos());
    let call =
        "source \"$0\" && : \"${POSTGRES_URL:?run .ci/postgres}\" && postgres_database \"$1\"";
    let made = Command::new("bash").args(["-c", call, library, &name]).output().unwrap();
    assert!(made.status.success(), "{}", stderr(&made));
    String::from_utf8(made.stdout).unwrap().trim().to_owned()
}

#[test]
#[ignore = "run by .ci/postgres"]
fn a_hint_names_the_store_but_never_its_password() {
    let url = database("hints");
    let mut open = Url::parse(&url).unwrap();
    let password = open.password().unwrap().to_owned();
    open.set_password(None).unwrap();

    let cli = desk();
    let said = cli.text(&["run", "x", "--thread", "t", "--store", &url]);
    assert!(said.contains("desk approve t --step 3 --store URL"), "{said}");
    let in_query = format!("{open}?password={password}");
    let log = cli.text(&["show", "t", "--markdown", "--store", &in_query]);
    assert!(log.contains("--store URL") && !(said + &log).contains(&password), "{log}");

    let cli = cli.env("PGPASSWORD", &password);
    let said = cli.text(&["show", "t", "--store", open.as_str()]);
    assert!(said.contains(&format!("desk approve t --step 3 --store {open}")), "{said}");

    let refused = cli.fails(&["threads", "--store", &url.replace(&password, "hunter2")]);
    assert!(refused.contains("authentication failed") && !refused.contains("hunter2"), "{refused}");
    assert!(!cli.path().join("postgres:").exists());
}

#[test]
#[ignore = "run by .ci/postgres"]
fn paused_threads_move_to_postgres_and_back() {
    let (cli, url) = (desk(), database("transfer"));
    let there = |args: &[&str]| cli.json(&[args, &["--store", &url]].concat());
    for thread in ["a", "b"] {
        cli.json(&["run", "x", "--thread", thread, "--tone", "!"]);
    }
    cli.json(&["chores", "run", "--thread", "asks", "--set", "task=sweep"]);
    cli.json(&["export", "out.jsonl"]);
    assert_eq!(there(&["import", "out.jsonl"])["threads"], 3);
    for read in [&["show", "a"][..], &["history", "a"], &["chores", "show", "asks"]] {
        assert_eq!(there(read), cli.json(read));
    }

    // The thread's options and the shared memory came along.
    assert_eq!(there(&["reject", "a", "--feedback", " More"])["state"]["draft"], "On x. More!");
    assert_eq!(there(&["chores", "answer", "asks", "swept"])["state"]["heard"], "x");
    assert_eq!(there(&["approve", "b"])["status"], "done");

    there(&["export", "back.jsonl"]);
    let back = |args: &[&str]| cli.json(&[args, &["--store", "back"]].concat());
    back(&["import", "back.jsonl"]);
    assert_eq!(back(&["history", "a"]), there(&["history", "a"]));
    assert_eq!(back(&["approve", "a"])["status"], "done");
    assert_eq!(back(&["chores", "answer", "asks", "9"])["status"], "done");
    assert_eq!((logged(&cli, "gather b"), logged(&cli, "publish b")), (1, 1));
}

#[test]
#[ignore = "run by .ci/postgres"]
fn another_process_is_refused_until_the_running_one_has_died() {
    let cli = desk().env("GRAPH_STORE", database("takeover"));
    let run = Process::gated(&cli, "t");
    assert_eq!(cli.json(&["show", "t"])["active"], true);
    let refused = cli.command(&["recover", "t", "--json"]).output().unwrap();
    assert_eq!(object(&refused)["code"], "busy");

    drop(run);
    wait_for("the claim to expire", || cli.json(&["show", "t"])["active"] == false);
    create(&cli, "gate");
    assert_eq!(cli.json(&["recover", "t"])["status"], "paused");
    assert_eq!((logged(&cli, "gather t"), logged(&cli, "write t")), (1, 2));
}

#[test]
#[ignore = "run by .ci/postgres"]
fn cancel_stops_a_run_in_another_process() {
    let cli = desk().env("GRAPH_STORE", database("cancel"));
    let mut run = Process::gated(&cli, "t");
    assert_eq!(cli.json(&["cancel", "t"])["status"], "cancelled");
    run.finish();
    assert_eq!(cli.json(&["show", "t"])["status"], "cancelled");
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn a_server_and_commands_share_the_database() {
    let cli = desk().env("GRAPH_STORE", database("server"));
    let server = Server::start(&cli, &[]);
    server.invoke("t", json!({ "topic": "x" })).await;
    server.reaches("t", "paused").await;
    assert_eq!(ids(&cli.json(&["threads", "--status", "paused"])), ["t"]);
    assert_eq!(cli.json(&["approve", "t"])["status"], "done");
    assert_eq!(server.get("threads/t").await, cli.json(&["show", "t"]));
}
