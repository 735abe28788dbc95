//! Signals, kills, and several commands on one store.

use std::{fs, os::unix::fs::PermissionsExt};

use graph_runtime::SledStore;
use rustix::process::Signal;
use serde_json::json;

use crate::support::{Process, Server, create, desk, ids, logged, object, stderr, wait_for};

#[test]
fn a_signal_leaves_the_thread_recoverable_and_says_how() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let cli = desk();
        let mut run = Process::gated(&cli, "t");
        run.signal(signal);
        let output = run.finish();
        assert_eq!((output.status.code(), &object(&output)["next"]), (Some(code), &json!("write")));
        assert!(stderr(&output).ends_with("go on with `desk recover t`\n"), "{output:?}");
        create(&cli, "gate");
        assert_eq!(cli.json(&["recover", "t"])["status"], "paused");
        assert_eq!(logged(&cli, "gather t"), 1);
    }
}

#[test]
fn a_killed_run_goes_on_without_repeating_a_node() {
    let cli = desk();
    drop(Process::gated(&cli, "t"));
    let left = cli.json(&["show", "t"]);
    assert_eq!((&left["status"], &left["active"]), (&json!("running"), &json!(false)));
    create(&cli, "gate");
    assert_eq!(cli.json(&["recover", "t"])["status"], "paused");
    assert_eq!((logged(&cli, "gather t"), logged(&cli, "write t")), (1, 2));
}

#[test]
fn other_commands_work_through_a_long_run() {
    let cli = desk();
    let mut long = Process::gated(&cli, "long");
    let card = cli.store().join("holder.json");
    assert_eq!(fs::metadata(&card).unwrap().permissions().mode() & 0o777, 0o600);

    assert_eq!(cli.json(&["show", "long"])["active"], true);
    assert!(cli.fails(&["edit", "long", "--set", "draft=x"]).contains("a run is active"));
    assert_eq!(
        cli.json(&["run", "y", "--thread", "short", "--tone", "!"])["state"]["draft"],
        "On y.!"
    );
    assert_eq!(cli.json(&["approve", "short"])["status"], "done");
    assert_eq!(cli.json(&["export", "all.jsonl"])["threads"], 2);
    assert_eq!(ids(&cli.json(&["threads"])), ["long", "short"]);

    assert_eq!(cli.json(&["cancel", "long"])["status"], "cancelled");
    assert!(stderr(&long.finish()).contains("cancelled"));
    assert!(!card.exists());
}

#[test]
fn a_guest_takes_over_when_the_holder_ends_and_repeats_nothing() {
    let cli = desk();
    let mut holder = Process::gated(&cli, "first");
    let mut guest = Process::gated(&cli, "second");
    cli.json(&["cancel", "first"]);
    holder.hear("waiting for another command's node");
    assert_eq!(cli.json(&["show", "second"])["active"], true);
    create(&cli, "gate");
    holder.finish();
    assert_eq!(object(&guest.finish())["status"], "paused");
    assert_eq!(logged(&cli, "write second"), 1);
}

#[test]
fn a_guest_takes_over_when_the_holder_is_killed() {
    let cli = desk();
    let holder = Process::gated(&cli, "first");
    let mut guest = Process::gated(&cli, "second");
    // The guest has heard that its run is stored once it has heard of the first node.
    guest.hear("1 found");
    drop(holder);
    create(&cli, "gate");
    assert_eq!(object(&guest.finish())["status"], "paused");
    assert_eq!(logged(&cli, "gather second"), 1);
}

#[test]
fn runs_that_start_together_all_finish() {
    let cli = desk();
    let start =
        |n: u32| Process::start(cli.command(&["run", "x", "--thread", &n.to_string(), "--json"]));
    for (n, mut run) in (0..6).map(start).collect::<Vec<_>>().into_iter().enumerate() {
        let output = run.finish();
        assert_eq!(object(&output)["status"], "paused", "{output:?}");
        assert_eq!(logged(&cli, &format!("write {n}")), 1);
    }
}

#[test]
fn ctrl_c_in_a_guest_stops_its_run_but_not_a_servers() {
    let cli = desk();
    let holder = Process::gated(&cli, "first");
    let mut guest = Process::gated(&cli, "second");
    guest.signal(Signal::INT);
    assert!(stderr(&guest.finish()).contains("`desk recover second`"));
    wait_for("the run to stop", || cli.json(&["show", "second"])["active"] == false);
    drop(holder);

    let _server = Server::start(&cli, &[]);
    let mut guest = Process::gated(&cli, "third");
    guest.signal(Signal::INT);
    assert!(stderr(&guest.finish()).contains("goes on in the server"));
    create(&cli, "gate");
    assert_eq!(cli.json(&["follow", "third"])["status"], "paused");
    assert_eq!(logged(&cli, "write third"), 1);
}

#[test]
fn follow_prints_each_step_once_until_the_thread_stops() {
    let cli = desk();
    let _run = Process::gated(&cli, "t");
    let mut follower = Process::start(cli.command(&["follow", "t"]));
    let mut first = [0; 4];
    std::io::Read::read_exact(follower.0.stdout.as_mut().unwrap(), &mut first).unwrap();
    assert_eq!(&first, b"   1");
    create(&cli, "gate");
    let text = String::from_utf8(follower.finish().stdout).unwrap();
    assert_eq!(
        (text.matches("gather (").count(), text.matches("write (").count()),
        (1, 1),
        "{text}"
    );
    assert!(text.contains("is paused before review"), "{text}");
}

#[test]
fn a_store_held_by_another_program_is_named() {
    let cli = desk();
    let _held = SledStore::open(cli.store()).unwrap();
    let said = cli.fails(&["threads"]);
    assert!(said.ends_with(&format!("is in use by process {}\n", std::process::id())), "{said}");
}
