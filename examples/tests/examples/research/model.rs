//! The agent with a model.

use std::{env, process::Stdio};

use graph_agents::model::{Scripted, ScriptedModel};
use serde_json::json;

use super::*;
use crate::support::{ScriptedProgram, is_stored, wait_until};

fn scripted(script: impl IntoIterator<Item = Scripted>) -> ScriptedProgram {
    let program = ScriptedProgram::new(BINARY, ScriptedModel::new(script));
    add_notes(&program.cli);
    program
}

fn plan(query: &str) -> Scripted {
    json!({ "queries": [query] }).into()
}

fn answer(text: &str, passages: &[usize]) -> Scripted {
    json!({ "paragraphs": [{ "text": text, "passages": passages }] }).into()
}

fn verdict(score: u8, missing: &[&str]) -> Scripted {
    json!({ "reason": "So it seems.", "missing": missing, "score": score }).into()
}

#[test]
fn the_loop_searches_for_what_the_critic_misses_until_it_gives_8() {
    let program = scripted([
        plan("moon"),
        answer("The moon.", &[1]),
        verdict(7, &["salt", "tides"]),
        answer("Moon and <b>salt.", &[2, 1]),
        verdict(8, &[]),
    ]);
    let paused = program.run(&[TOPIC]);

    assert_eq!(score_and_attempts(&paused), (8, 2));
    assert_eq!(paused["state"]["mode"], "model scripted");
    assert_eq!(list(&paused, "findings").len(), 2);
    let sources = "## Sources\n\n1. sea/tides.md\n2. sea/salt.txt\n";
    assert_eq!(draft(&paused), format!("# {TOPIC}\n\nMoon and \\<b>salt. [1][2]\n\n{sources}"));
    assert!(program.asked("Critique")[0].contains("The moon. [1]"));
    assert!(program.server.requests().iter().all(|request| request.schema.is_some()));
}

#[test]
fn three_low_scores_end_the_loop_and_feedback_reaches_the_model() {
    let round = |score| [answer("The moon.", &[1]), verdict(score, &[])];
    let first = [plan("moon")].into_iter().chain([7, 7, 7].into_iter().flat_map(round));
    let program = scripted(first.chain([plan("magma")]).chain(round(9)));
    assert_eq!(score_and_attempts(&program.run(&[TOPIC])), (7, 3));

    let paused = program.cli.json(&["reject", "t", "--feedback", "And on land?"]);
    assert_eq!(score_and_attempts(&paused), (9, 4));
    assert!(draft(&paused).contains("volcanoes.html"));
    for task in ["Plan", "Write", "Critique"] {
        assert!(program.asked(task).last().unwrap().contains("And on land?"), "{task}");
    }
}

#[test]
fn a_made_up_citation_is_sent_back_and_a_draft_with_none_names_what_was_read() {
    let program =
        scripted([plan("moon"), answer("Magic.", &[9]), answer("Moon.", &[]), verdict(9, &[])]);
    let paused = program.run(&[TOPIC]);
    assert!(program.asked("Write")[1].contains("there is no passage 9"));
    assert!(draft(&paused).contains("cited nothing") && draft(&paused).contains("1. sea/tides.md"));
}

#[test]
fn with_no_findings_the_model_writes_nothing_and_cannot_pass_it() {
    let program = scripted([plan("zorblax"), verdict(9, &[]), verdict(9, &[]), verdict(9, &[])]);
    let paused = program.run(&[TOPIC]);
    assert_eq!(score_and_attempts(&paused), (0, 3));
    assert!(draft(&paused).contains("Nothing was found"));
}

#[test]
fn a_killed_run_goes_on_without_repeating_a_node() {
    let program =
        scripted([plan("moon"), answer("The moon.", &[1]), Scripted::Hang, verdict(9, &[])]);
    let mut command = program.cli.command(&program.run_args(&[TOPIC]));
    let mut running = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until("the critic is asked", || !program.asked("Critique").is_empty());
    running.kill().unwrap();
    running.wait().unwrap();

    let paused = program.cli.json(&["recover", "t"]);
    assert_eq!((&paused["next"], score_and_attempts(&paused)), (&"human_review".into(), (9, 1)));
    assert_eq!(program.cli.nodes("t"), ["plan", "search", "write", "critique"]);
    assert_eq!(["Plan", "Write", "Critique"].map(|task| program.asked(task).len()), [1, 1, 2]);
}

#[test]
fn a_model_failure_is_recovered_and_the_key_is_never_stored() {
    let refusal = Scripted::error(400, "not today");
    let mut program = scripted([plan("moon"), refusal, answer("Moon.", &[1]), verdict(9, &[])]);
    program.cli = program.cli.env("MY_KEY", "dummy-secret");
    let error = program.cli.fails(&program.run_args(&[TOPIC, "--api-key-env", "MY_KEY"]));
    assert!(error.contains("not today"), "{error}");
    assert_eq!(program.cli.json(&["recover", "t"])["status"], "paused");
    assert_eq!(program.server.keys(), ["dummy-secret"; 4]);
    assert!(is_stored(&program.cli, "MY_KEY") && !is_stored(&program.cli, "dummy-secret"));

    let approved = program.cli.command(&["approve", "t"]).env_remove("MY_KEY").output().unwrap();
    assert!(approved.status.success(), "{approved:?}");
}

/// The model is too small to judge a text, so this checks only that the protocol works.
#[test]
#[ignore = "run by .ci/local-model"]
fn a_real_model_plans_writes_and_critiques() {
    let url = env::var("LOCAL_MODEL_URL").expect("LOCAL_MODEL_URL is set by .ci/local-model");
    let cli = research();
    let paused = cli.json(&["run", TOPIC, "--thread", "t", "--model", "local", "--base-url", &url]);
    assert_eq!(paused["next"], "human_review");
    assert!(draft(&paused).contains("sea/tides.md"), "{paused}");
    assert_eq!(cli.json(&["approve", "t"])["status"], "done");
}
