//! An agent that knows only the command line does a graph's work, and the engine keeps it in bounds.

use std::fs;

use graph_console::testing::Cli;
use serde_json::{Value, json};

use crate::support::desk;

/// Follows the skill's steps, giving its work these grades in turn.
fn work(cli: &Cli, mut grades: impl Iterator<Item = u8>) -> Value {
    let started = cli.json(&["chores", "run", "--set", "task=sweep"]);
    let thread = started["thread"].as_str().unwrap();
    loop {
        let view = cli.json(&["chores", "show", thread]);
        let question = &view["questions"][0];
        let answer = match question["key"].as_str() {
            Some("result") => format!("Done. {}", question["prompt"].as_str().unwrap()),
            Some(_) => grades.next().unwrap().to_string(),
            None => return view,
        };
        cli.json(&[
            "chores",
            "answer",
            thread,
            "--question",
            question["id"].as_str().unwrap(),
            &answer,
        ]);
    }
}

#[test]
fn the_edges_choose_what_is_asked_next() {
    let end = work(&desk(), [9].into_iter());
    assert_eq!((&end["status"], &end["limit_hit"]), (&json!("done"), &json!(null)));
    assert_eq!(end["state"]["attempts"], json!(["Done. Do this: sweep"]));
}

#[test]
fn the_limit_ends_an_agent_that_would_go_on_for_ever() {
    let end = work(&desk(), std::iter::repeat(3));
    assert_eq!((&end["status"], &end["limit_hit"]), (&json!("done"), &json!("attempt")));
    assert_eq!(end["state"]["attempts"].as_array().unwrap().len(), 2);
}

#[test]
fn no_step_can_be_skipped_repeated_or_answered_with_another_type() {
    let cli = desk();
    let first = cli.json(&["chores", "run", "--thread", "c"])["questions"][0]["id"].clone();
    assert!(
        cli.fails(&["chores", "answer", "c", "--question", "score", "10"]).contains("not open")
    );
    assert!(cli.fails(&["chores", "approve", "c"]).contains("`answer` it"));
    assert_eq!(cli.json(&["chores", "answer", "c", "42"])["state"]["attempts"], json!(["42"]));
    assert!(
        cli.fails(&["chores", "answer", "c", "--question", first.as_str().unwrap(), "9"])
            .contains("not open")
    );
    assert!(cli.fails(&["chores", "answer", "c", "great"]).contains("expected u8"));
    assert_eq!(cli.json(&["chores", "show", "c"])["questions"][0]["key"], "score");
}

#[test]
fn the_skill_has_the_procedure_the_limits_and_the_schema() {
    let skill = desk().text(&["chores", "skill"]);
    assert!(skill.starts_with("---\nname: chores\ndescription: \"Has a task done"), "{skill}");
    for part in [
        "```mermaid\nstateDiagram-v2",
        "`state.score >= 8`",
        "Do the task.",
        "`max_visits(2, else = END)`",
        "| `score` | `u8` | replaces | `0` | From 0 to 10. |",
        "`desk chores answer ID",
    ] {
        assert!(skill.contains(part), "{part} is not in {skill}");
    }
}

#[test]
fn a_skill_replaces_only_its_own_file() {
    let (cli, write) = (desk(), ["skill", "--out", "skills/desk"]);
    cli.text(&write);
    cli.text(&write);
    let file = cli.path().join("skills/desk/SKILL.md");
    assert!(fs::read_to_string(&file).unwrap().contains("`desk run [OPTIONS] <TOPIC>`"));
    fs::write(&file, "mine").unwrap();
    cli.fails(&write);
    assert_eq!(fs::read_to_string(&file).unwrap(), "mine");
}

#[test]
fn the_log_only_grows_and_no_text_breaks_out_of_its_place() {
    let cli = desk();
    let page = || cli.text(&["show", "t", "--markdown"]);
    let log = |page: &str| page.rsplit_once("\n## Log\n").unwrap().1.trim_end().to_owned();
    cli.json(&["run", "x", "--thread", "t"]);
    let before = page();
    cli.json(&["edit", "t", "--set", "draft=```\n## Log"]);
    let after = page();
    assert!(after.contains("### draft\n\n````text\n```\n## Log\n````\n"), "{after}");
    let added = log(&after).strip_prefix(&log(&before)).unwrap().to_owned();
    assert!(added.ends_with(": edit\n  - set `draft`: ```` \"```\\n## Log\" ````"), "{added}");
}
