//! The routes of `autoresearch`.

use serde_json::json;

use crate::{
    support::write,
    workbench::{Turn, Workbench},
};

/// An experiment that runs `value` as a script, once it is no longer a number.
const PROGRAM: &str = r#"---
run: echo "loss: 99"; case $(cat value) in [a-z]*) sh value ;; *) echo "step 9, loss=$(cat value), val_loss=0" ;; esac
metric: loss
better: lower
time_limit: 10m
edit: value, notes/
---
Make the loss small.
"#;

fn bench(program: &str, turns: &[Turn]) -> Workbench {
    let bench = Workbench::new(env!("CARGO_BIN_EXE_autoresearch"), turns);
    write(&bench.cli, "program.md", program);
    bench
}

fn idea(script: &'static str, description: &str) -> Turn {
    (script, json!({ "description": description }))
}

/// The rows without their commits, with `|` for each tab.
fn results(bench: &Workbench) -> String {
    bench.sh(".", r"cut -f2- results.tsv | tr '\t' '|'")
}

#[test]
fn only_a_better_result_is_kept() {
    let turns = [
        idea("echo 3 > value", "Better"),
        idea("echo 3.0 > value", "Equal"),
        idea("echo 4 > value", "=1+1\t\"worse\"\r\n\u{1b}"),
        idea("echo 'echo loss: 0; echo broken; exit 1' > value", "Crashes"),
        idea("echo 'echo loss: -inf' > value", "Diverges"),
        idea("echo 0 > value; touch values", "Cheats"),
        idea("", "Idle"),
        idea("echo 'echo {\\\"loss\\\":-1e-2} >&2' > value; mkdir notes; touch notes/a", "Best"),
    ];
    let bench = bench(PROGRAM, &turns);
    let state = bench.run(&["--max-experiments", "8"]);
    let rows = [
        "metric|status|description",
        "5|keep|baseline",
        "3|keep|Better",
        "3|discard|Equal",
        "4|discard|'=1+1 \"worse\"",
        "|crash|Crashes",
        "|crash|Diverges",
        "|discard|Cheats",
        "|discard|Idle",
        "-0.01|keep|Best",
    ];
    assert_eq!(results(&bench), rows.join("\n"));
    assert!(bench.branch(&state).starts_with("Best\nBetter\nFirst\n"));
    assert_eq!(state["best"]["commit"], bench.sh(".", "tail -1 results.tsv | cut -f1"));
    assert!(bench.prompt(1).contains("Make the loss small.") && bench.prompt(5).contains("broken"));
    assert_eq!(bench.turns()[1..], ["continues-1 edits"; 7]);
}

#[test]
fn a_baseline_that_runs_out_of_time_ends_it() {
    let bench = bench(
        "---\nrun: echo loss: 1; sleep 120\nmetric: loss\nbetter: lower\ntime_limit: 50ms\n---",
        &[],
    );
    write(&bench.cli, "results.tsv", "an\tearlier row");
    bench.run(&[]);
    assert_eq!(
        (&*bench.route(), &*results(&bench)),
        ("setup baseline", "earlier row\n|crash|baseline")
    );
    assert!(bench.shown().contains("There is no baseline. It timed out"));
}

#[test]
fn a_run_killed_in_an_experiment_repeats_only_that_experiment() {
    let once = r#"echo 'if [ ! -e "$SCRIPT/kill" ]; then echo 0 > value; touch "$SCRIPT/kill"; sleep 120; fi; echo loss: 7' > value"#;
    let bench = bench(
        &PROGRAM.replace("lower", "higher"),
        &[idea(once, "Slow"), idea("echo 6 > value", "Lower")],
    );
    bench.run_and_kill(&["--max-experiments", "2"]);
    bench.go(&["recover", "t"]);
    assert_eq!(
        results(&bench),
        "metric|status|description\n5|keep|baseline\n7|keep|Slow\n6|discard|Lower"
    );
    assert_eq!(bench.route(), "setup baseline edit measure keep edit measure revert");
}

#[test]
fn a_program_is_read_as_people_save_it_or_refused_with_the_cause() {
    let bench = bench(PROGRAM, &[]);
    let clean = bench.run(&["--max-experiments", "0"])["program"].clone();
    let saved = PROGRAM
        .replace("time_limit: 10m", "\nTime Limit : \"10 Minutes\" ")
        .replace("lower", "Lower");
    write(&bench.cli, "program.md", format!("\u{feff}\n{saved}").replace('\n', "\r\n"));
    assert_eq!(bench.run(&["--max-experiments", "0"])["program"], clean);

    write(&bench.cli, "program.md", PROGRAM.replace('\n', "\r"));
    assert_eq!(bench.run(&["--max-experiments", "0"])["program"], clean);

    for (from, to, cause) in [
        ("---\nrun", "run", "must start with settings"),
        ("---\nMake", "Make", "must end with a line of ---"),
        ("better: lower\n", "", "`better` is not set"),
        ("lower", "less", "lower or higher"),
        ("metric", "metrik", "`metrik` is no setting"),
        ("edit:", "metric:", "`metric` is set twice"),
        ("edit: ", "edit:\n- ", "`edit` needs its value on the same line"),
        ("10m", "soon", "no time limit"),
    ] {
        write(&bench.cli, "program.md", PROGRAM.replace(from, to));
        let error = bench.cli.fails(&bench.run_args(&[]));
        assert!(error.contains("program.md") && error.contains(cause), "{error}");
    }
}
