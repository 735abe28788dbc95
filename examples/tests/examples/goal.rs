//! The routes of `goal`.

use serde_json::json;

use crate::workbench::{Turn, Workbench};

const GOAL: &str = env!("CARGO_BIN_EXE_goal");

fn judged(met: bool, reason: &str) -> Turn {
    ("", json!({ "met": met, "reason": reason }))
}

#[test]
fn the_judges_reason_and_a_later_goal_go_into_the_same_conversation() {
    let turns = [
        ("echo 6 > value", json!("I set it to 7.")),
        judged(false, "It is 6."),
        ("echo 7 > value", json!("Now it is 7.")),
        judged(true, "It is 7."),
        ("echo 8 > value", json!("Now it is 8.")),
        judged(true, "It is 8."),
    ];
    let bench = Workbench::new(GOAL, &turns);
    let state = bench.run(&["Make it 7"]);
    assert_eq!(bench.route(), "setup work judge work judge commit");
    assert!(bench.prompt(2).contains("I set it to 7.") && bench.prompt(2).contains("-5\n+6"));
    assert!(bench.prompt(3).contains("It is 6."));
    assert_eq!(bench.branch(&state), "Make it 7\nFirst\n7");

    let state = bench.run(&["Make it 8"]);
    assert_eq!(bench.branch(&state), "Make it 8\nMake it 7\nFirst\n8");
    let worker = "continues-1 edits";
    assert_eq!(bench.turns(), ["new edits", "new reads", worker, "new reads", worker, "new reads"]);
}

#[test]
fn it_stops_without_a_commit_when_the_rounds_are_used_up() {
    let bench =
        Workbench::new(GOAL, &[("echo 6 > value", json!("Done.")), judged(false, "It is 6.")]);
    let state = bench.run(&["Make it 7", "--max-rounds", "1"]);
    assert_eq!((&*bench.route(), &*bench.branch(&state)), ("setup work judge", "First\n5"));
    assert!(bench.shown().contains("The goal is not met. It is 6."));
}

#[test]
fn a_killed_run_goes_on_in_its_worktree_and_conversation() {
    // The id is stored while the agent works, and this waits until it is.
    let hang = "echo 6 > value; until grep -rqF 00000000-0000 \"$STORE\"; do sleep 0.1; done
        sleep 1; touch \"$SCRIPT/kill\"; sleep 120";
    let turns = [(hang, json!("")), ("echo 7 >> value", json!("Done.")), judged(true, "Yes.")];
    let bench = Workbench::new(GOAL, &turns);
    bench.run_and_kill(&["Count on"]);
    let state = bench.go(&["recover", "t"]);
    assert_eq!(bench.turns(), ["new edits", "continues-1 edits", "new reads"]);
    assert_eq!(bench.branch(&state), "Count on\nFirst\n6\n7");
}
