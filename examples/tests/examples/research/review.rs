//! The pause, and what is published after it.

use std::{collections::HashSet, fs, path::Path};

use super::*;

fn published(thread: &Value) -> &Path {
    assert_eq!(thread["status"], "done");
    Path::new(thread["state"]["published"].as_str().unwrap())
}

#[test]
fn run_edit_and_approve_are_three_processes() {
    let cli = research();
    let file = cli.path().join("t.md");
    run(&cli, TOPIC);
    let edited = cli.json(&["edit", "t", "--set", "draft=My own words."]);
    assert_eq!((&edited["status"], file.exists()), (&"paused".into(), false));

    let done = cli.json(&["approve", "t"]);
    assert_eq!((&done["status"], &done["state"]["approved"]), (&"done".into(), &true.into()));
    assert!(fs::read_to_string(file).unwrap().starts_with("My own words.\n"));
    assert_eq!(cli.fails(&["approve", "t"]).lines().count(), 1);
}

#[test]
fn nothing_but_approval_publishes() {
    let cli = research();
    cli.json(&["run", TOPIC, "--thread", "t", "--set", "approved=true"]);
    for command in [
        &["edit", "t", "--set", "approved=true"][..],
        &["recover", "t"],
        &["reject", "t", "--feedback", "No."],
        &["show", "t"],
    ] {
        assert_eq!(cli.json(command)["next"], "human_review", "{command:?}");
        assert!(!cli.path().join("t.md").exists(), "{command:?}");
    }
}

#[test]
fn threads_never_mix_whatever_their_ids() {
    let cli = research();
    let (long, longer) = ("é".repeat(110), "é".repeat(111));
    let ids = ["a", "A", "a/b", "a%2Fb", "../a", "/a", ".", "a:1", "việt nam", &long, &longer];
    for (number, id) in ids.iter().enumerate() {
        cli.json(&["run", &format!("tides {number}"), "--thread", id, "--out", "out"]);
    }
    let mut files = HashSet::new();
    for (number, id) in ids.iter().enumerate() {
        let done = cli.json(&["approve", id]);
        let file = published(&done);
        assert!(file.parent().unwrap().ends_with("out"), "{file:?}");
        assert!(fs::read_to_string(file).unwrap().starts_with(&format!("# tides {number}\n")));
        files.insert(file.to_owned());
    }
    assert_eq!(files.len(), ids.len());
    assert_eq!(fs::read_dir(cli.path().join("out")).unwrap().count(), ids.len());
}

#[test]
fn publishing_replaces_no_file_and_is_never_a_source() {
    let cli = research();
    write(&cli, "t.md", "Mine.");
    let first = run(&cli, TOPIC);
    assert!(published(&cli.json(&["approve", "t"])).ends_with("t-2.md"));
    assert_eq!(fs::read_to_string(cli.path().join("t.md")).unwrap(), "Mine.");

    // The same draft again, as after a crash, is the same file.
    assert_eq!(run(&cli, TOPIC)["state"], first["state"]);
    assert!(published(&cli.json(&["approve", "t"])).ends_with("t-2.md"));
}

#[test]
fn a_failed_publication_is_recovered() {
    let cli = research();
    write(&cli, "out", "A file is in the way.");
    cli.json(&["run", TOPIC, "--thread", "t", "--out", "out"]);
    assert!(cli.fails(&["approve", "t"]).contains("cannot publish in"));
    fs::remove_file(cli.path().join("out")).unwrap();
    assert!(published(&cli.json(&["recover", "t"])).ends_with("out/t.md"));
}

#[test]
fn show_and_approve_do_not_need_the_folder() {
    let cli = research();
    cli.json(&["run", TOPIC, "--thread", "t", "--docs", "sea"]);
    fs::remove_dir_all(cli.path().join("sea")).unwrap();
    assert!(cli.text(&["show", "t"]).contains(ANSWER));
    assert!(published(&cli.json(&["approve", "t"])).exists());
}

#[test]
fn a_mistake_gives_one_line_with_its_cause() {
    let cli = research();
    run(&cli, TOPIC);
    let endless = "tide ".repeat(401);
    for (command, cause) in [
        (&["show", "nobody"][..], "nobody"),
        (&["edit", "t", "--set", "drfat=x"], "drfat"),
        (&["run", TOPIC, "--docs", "no-such-folder", "--thread", "u"], "no-such-folder"),
        (&["show", "u"], "no thread"),
        (&["run", " "], "empty"),
        (&["run", &endless], "over 2000 characters"),
        (&["run", TOPIC, "--thread", "t"], "paused"),
    ] {
        let error = cli.fails(command);
        assert!(error.contains(cause) && error.lines().count() == 1, "{command:?}: {error}");
    }
}

#[test]
fn a_store_held_by_another_program_gives_one_line() {
    let cli = research();
    let _held = graph_runtime::SledStore::open(cli.store()).unwrap();
    let error = cli.fails(&["run", TOPIC]);
    assert!(error.contains("in use by process") && error.lines().count() == 1, "{error}");
}
