//! The routes of `fix`.

use serde_json::json;

use crate::workbench::{Turn, Workbench};

const FIX: &str = env!("CARGO_BIN_EXE_fix");
/// It leaves a file behind, which must not be committed.
const TEST: &str = "echo \"value is $(cat value)\" | tee test.log; grep -qx 42 value";

fn found(findings: &[&str]) -> Turn {
    ("", json!({ "findings": findings }))
}

fn edit(script: &'static str) -> Turn {
    (script, json!("Fixed."))
}

fn reviewed(verdict: &str) -> Turn {
    ("", json!({ "verdict": verdict, "reason": "So says the reviewer." }))
}

fn assert_no_trace(bench: &Workbench) {
    assert_eq!(bench.sh("repo", "git branch; git worktree list | grep -c ."), "* main\n1");
}

#[test]
fn a_fix_is_committed_once_the_tests_and_the_reviewer_agree() {
    let turns = [
        found(&["value is wrong"]),
        edit("echo 41 > value"),
        edit("echo 42 > value; touch stray"),
        reviewed("not_fixed"),
        edit("rm stray"),
        reviewed("fixed"),
    ];
    let bench = Workbench::new(FIX, &turns);
    let state = bench.run(&["wrong values", "--test", TEST]);
    assert_eq!(bench.route(), "preflight scan fix verify fix verify fix verify commit");
    let fixer = "continues-2 edits";
    assert_eq!(bench.turns(), ["new reads", "new edits", fixer, "new reads", fixer, "new reads"]);
    assert!(bench.prompt(1).contains("value is 5") && bench.prompt(2).contains("- value is wrong"));
    assert!(bench.prompt(3).contains("value is 41") && bench.prompt(5).contains("So says"));
    assert_eq!(bench.branch(&state), "Fix wrong values\nFirst\n42");
    assert_eq!(bench.sh("repo", &format!("git ls-tree --name-only {}", state["commit"])), "value");
}

#[test]
fn three_rounds_end_without_a_commit() {
    let turns = [found(&[]), edit(""), edit("echo 1 > value"), edit("echo 2 > value")];
    let bench = Workbench::new(FIX, &turns);
    let state = bench.run(&["--test", TEST]);
    assert_eq!(bench.route(), "preflight scan fix verify fix verify fix verify give_up");
    assert_eq!((&state["outcome"], &*bench.branch(&state)), (&json!("exhausted"), "First\n5"));
    assert_eq!(bench.sh(state["worktree"]["path"].as_str().unwrap(), "cat value"), "2");
}

#[test]
fn what_cannot_be_verified_is_not_committed() {
    let by_the_reviewer = [found(&[]), edit("echo 42 > value"), reviewed("unverifiable")];
    let by_the_tests = [found(&[]), edit("touch fatal")];
    for turns in [&by_the_reviewer[..], &by_the_tests] {
        let bench = Workbench::new(FIX, turns);
        let state = bench.run(&["--test", &format!("[ ! -e fatal ] || kill $$; {TEST}")]);
        assert_eq!(bench.route(), "preflight scan fix verify");
        assert_eq!(
            (&state["outcome"], &*bench.branch(&state)),
            (&json!("unverifiable"), "First\n5")
        );
    }
}

#[test]
fn a_failed_preflight_ends_it_before_any_agent_runs() {
    let bench = Workbench::new(FIX, &[]);
    let missing = bench.run(&["--test", "no-such-program"]);
    let slow = bench.run(&["--test", "sleep 120", "--test-timeout", "50ms"]);
    let elsewhere = bench.go(&["run", "--thread", "t", "--repo", ".", "--test", "true"]);
    for (state, cause) in
        [(missing, "code 127"), (slow, "timed out"), (elsewhere, "as a git repository")]
    {
        assert_eq!(state["outcome"], "preflight_failed");
        assert!(state["reason"].as_str().unwrap().contains(cause), "{state}");
    }
    assert_eq!((&*bench.route(), bench.turns().len()), ("preflight preflight preflight", 0));
    assert_no_trace(&bench);
}

#[test]
fn finding_nothing_leaves_nothing_behind() {
    let bench = Workbench::new(FIX, &[found(&[])]);
    assert_eq!(bench.run(&["--test", "true"])["outcome"], "nothing_found");
    assert_eq!(bench.route(), "preflight scan");
    assert_no_trace(&bench);
}
