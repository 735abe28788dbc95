//! The routes of `ship-change`. The remote is a real repository; `gh` is a stand-in.

use serde_json::json;

use crate::workbench::{Turn, Workbench};

const SHIP: &str = env!("CARGO_BIN_EXE_ship-change");
const ARGS: [&str; 3] = ["Make it 42", "--test", "cat value; grep -q 42 value"];
const TITLE: &str = "--web $(touch made)";

fn implemented(script: &'static str) -> Turn {
    (script, json!({ "title": TITLE, "description": "It was 5." }))
}

fn simplified(script: &'static str) -> Turn {
    (script, json!("Simpler."))
}

fn reviewed(problems: &[&str]) -> Turn {
    ("", json!({ "problems": problems }))
}

fn pushed(bench: &Workbench) -> String {
    bench.sh(
        "remote",
        "for ref in $(git for-each-ref --format='%(refname)'); do git show $ref:value; done",
    )
}

#[test]
fn only_the_verified_commit_is_pushed_and_only_after_approval() {
    let turns = [
        implemented("echo 41 > value"),
        implemented("echo 42 42 > value"),
        reviewed(&["Say why."]),
        implemented("echo 42 because > value"),
        reviewed(&[]),
        simplified("echo 42 > value"),
        reviewed(&[]),
    ];
    let bench = Workbench::new(SHIP, &turns);
    let state = bench.run(&ARGS);
    let rounds = "implement verify ".repeat(3);
    assert_eq!(bench.route(), format!("setup {rounds}simplify verify_again"));
    assert!(bench.prompt(2).contains("code 1\n41") && bench.prompt(4).contains("Say why."));
    let (coder, reviewer) = ("continues-1 edits", "new reads");
    assert_eq!(bench.turns(), ["new edits", coder, reviewer, coder, reviewer, coder, reviewer]);
    assert!(bench.shown().contains("Simplify the change"));
    bench.go(&["recover", "t"]);
    assert_eq!((&*pushed(&bench), &*bench.read("pull-requests")), ("", ""));

    let late =
        "echo 0 > value; git -c user.name=Tester -c user.email=tester@localhost commit -qam Late";
    bench.sh(state["worktree"]["path"].as_str().unwrap(), late);
    bench.go(&["edit", "t", "--set", "description=Edited."]);
    assert_eq!(bench.go(&["approve", "t"])["url"], "https://example.invalid/pull/1");
    assert_eq!(pushed(&bench), "42");
    let branch = state["worktree"]["branch"].as_str().unwrap();
    let request = format!(
        "pr\ncreate\n--repo=../remote\n--head={branch}\n--base=main\n--title={TITLE}\n--body-file=-\nEdited."
    );
    assert_eq!(bench.read("pull-requests"), request);
}

#[test]
fn a_simplification_that_breaks_is_undone_and_a_crash_opens_no_second_pull_request() {
    let bench = Workbench::new(
        SHIP,
        &[implemented("echo 42 > value"), reviewed(&[]), simplified("echo > value")],
    );
    let state = bench.run(&ARGS);
    assert_eq!(bench.route(), "setup implement verify simplify verify_again undo_simplify");
    assert_eq!(bench.branch(&state), format!("{TITLE}\nFirst\n42"));

    std::fs::write(bench.file("lose-the-answer"), "").unwrap();
    assert!(bench.cli.fails(&["approve", "t"]).contains("`gh` exited with code 1"));
    assert_eq!(bench.go(&["recover", "t"])["url"], "https://example.invalid/pull/1");
    assert_eq!(
        (&*pushed(&bench), bench.read("pull-requests").matches("create").count()),
        ("42", 1)
    );
}

#[test]
fn a_rejection_goes_back_with_new_rounds_and_using_them_up_pushes_nothing() {
    let turns = [
        implemented("echo 42 > value"),
        reviewed(&[]),
        simplified(""),
        reviewed(&[]),
        implemented("echo 5 > value"),
    ];
    let bench = Workbench::new(SHIP, &turns);
    bench.run(&[&ARGS[..], &["--max-rounds", "1"]].concat());
    let state = bench.go(&["reject", "t", "--feedback", "Too bold."]);
    assert!(bench.prompt(5).contains("Too bold."));
    assert!(bench.route().ends_with("implement verify"), "{}", bench.route());
    assert_eq!((&state["feedback"], &*pushed(&bench)), (&json!("No file has changed."), ""));
    assert!(bench.shown().contains("nothing is pushed"));
    bench.cli.fails(&["approve", "t"]);
}

#[test]
fn a_missing_remote_is_found_before_any_agent_runs() {
    let bench = Workbench::new(SHIP, &[]);
    let error = bench.cli.fails(&bench.run_args(&[&ARGS[..], &["--remote", "upstream"]].concat()));
    assert!(error.contains("upstream") && bench.turns().is_empty(), "{error}");
}
