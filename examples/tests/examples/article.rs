use graph_agents::model::{Scripted, ScriptedModel};
use serde_json::json;

use crate::support::{ScriptedProgram, is_stored};

const BODY: &str = "## Why\n\nLogs survive - crashes.";

fn outline(points: &[&str]) -> Scripted {
    json!({ "title": "Nhật ký", "points": points }).into()
}

fn article(script: impl IntoIterator<Item = Scripted>) -> ScriptedProgram {
    ScriptedProgram::new(env!("CARGO_BIN_EXE_article"), ScriptedModel::new(script))
}

#[test]
fn a_repaired_outline_is_written_up_and_counted() {
    let article = article([outline(&["why"]), outline(&["why", "how", "when"]), BODY.into()]);
    let done = article.run(&["write-ahead logs"]);

    assert_eq!((&done["status"], &done["state"]["word_count"]), (&json!("done"), &json!(4)));
    assert_eq!(done["state"]["article"], format!("# Nhật ký\n\n{BODY}"));
    assert!(article.asked("Write")[0].ends_with("- why\n- how\n- when"));
    assert!(article.cli.text(&["show", "t"]).contains("Nhật ký: 4 words"));
}

#[test]
fn a_spent_budget_fails_the_thread_until_it_is_raised() {
    let article = article([outline(&["why", "how", "when"]), BODY.into()]);
    let error = article.cli.fails(&article.run_args(&["logs", "--token-budget", "5"]));
    assert!(error.contains("budget is spent"), "{error}");

    assert_eq!(article.cli.json(&["recover", "t", "--token-budget", "9999"])["status"], "done");
    assert_eq!(article.asked("Outline").len(), 1);
}

#[test]
fn a_base_url_gets_only_the_key_that_is_meant_for_it() {
    let script = || [outline(&["why", "how", "when"]), BODY.into()];
    let mut article = article(script().into_iter().chain(script()));
    article.cli = article.cli.env("OPENAI_API_KEY", "provider-key").env("MINE", "server-key");
    article.run(&["logs"]);
    article.run(&["logs", "--api-key-env", "MINE"]);

    assert_eq!(article.server.keys(), ["none", "none", "server-key", "server-key"]);
    assert!(is_stored(&article.cli, "MINE") && !is_stored(&article.cli, "server-key"));
}

#[test]
fn a_run_that_cannot_work_is_refused() {
    let article = article([]);
    assert!(article.cli.fails(&["run", "logs"]).contains("--model"));
    assert!(article.cli.fails(&["run", "logs", "--model", "cluade"]).contains("no provider"));
    assert!(article.cli.fails(&article.run_args(&[" "])).contains("empty"));
    assert_eq!(article.server.requests(), []);
}
