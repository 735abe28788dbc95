//! The nodes of the graph.

use graph_agents::{
    coding::Task,
    command::{Exit, Output},
    git::Worktree,
};
use graph_examples::Workshop;
use graph_runtime::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Outcome, Repair, RepairUpdate};

#[derive(Deserialize, JsonSchema)]
struct Scan {
    /// Each problem in a sentence, with its file. Empty if there is none.
    findings: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Review {
    /// The evidence, and what is still wrong.
    reason: String,
    verdict: Verdict,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Fixed,
    NotFixed,
    Unverifiable,
}

fn conclude(outcome: Outcome, reason: impl Into<String>) -> RepairUpdate {
    Repair::update().outcome(Some(outcome)).reason(reason.into())
}

/// Whether the tests passed or failed, as opposed to hanging, being killed or not being found.
fn gave_a_verdict(tests: &Output) -> bool {
    matches!(tests.exit, Exit::Code(code) if code != 126 && code != 127)
}

fn report(state: &Repair, tests: &Output) -> String {
    format!("`{}` {}", state.test.script, tests.report())
}

pub(crate) async fn preflight(state: &Repair, cx: &Context<Workshop>) -> NodeResult<RepairUpdate> {
    let worktree = match Worktree::create(cx, &cx.deps().repo, "fix").await {
        Ok(worktree) => worktree,
        Err(error) => return Ok(conclude(Outcome::PreflightFailed, error.to_string())),
    };
    let tests = worktree.check(cx, "tests", state.test.command()).await?;
    if !gave_a_verdict(&tests) {
        worktree.discard().await?;
        return Ok(conclude(Outcome::PreflightFailed, report(state, &tests)));
    }
    Ok(Repair::update()
        .worktree(worktree)
        .failure((!tests.success()).then(|| report(state, &tests))))
}

pub(crate) async fn scan(state: &Repair, cx: &Context<Workshop>) -> NodeResult<RepairUpdate> {
    let tests = state.failure.as_deref().unwrap_or("They pass.");
    let prompt = format!(
        "List the real problems of this kind, and write no file: {}\n\nThe tests: {tests}",
        state.focus
    );
    let task = Task::new(prompt, &state.worktree.path);
    let Scan { mut findings } = cx.deps().agent.typed(cx, "scan", task).await?.output;
    if state.failure.is_some() {
        findings.push(format!("`{}` fails.", state.test.script));
    }
    if findings.is_empty() {
        state.worktree.discard().await?;
        return Ok(conclude(Outcome::NothingFound, ""));
    }
    Ok(Repair::update().findings(findings))
}

pub(crate) async fn fix(state: &Repair, cx: &Context<Workshop>) -> NodeResult<RepairUpdate> {
    let prompt = match state.outcome {
        Some(_) => format!("The problems are not fixed yet. Go on.\n\n{}", state.reason),
        None => {
            let failure = state.failure.as_deref().unwrap_or_default();
            format!("Fix these problems, and weaken no test.\n{}\n\n{failure}", list(state))
        }
    };
    let task = cx.deps().edit(&state.worktree, &prompt).conversation(state.conversation.clone());
    let answer = cx.deps().agent.text(cx, "fix", task).await?;
    Ok(Repair::update().conversation(Some(answer.conversation)))
}

pub(crate) async fn verify(state: &Repair, cx: &Context<Workshop>) -> NodeResult<RepairUpdate> {
    let worktree = &state.worktree;
    if worktree.changed_files(&worktree.base).await?.is_empty() {
        return Ok(conclude(Outcome::NotFixed, "No file has changed."));
    }
    let tests = worktree.check(cx, "tests", state.test.command()).await?;
    if !tests.success() {
        let outcome =
            if gave_a_verdict(&tests) { Outcome::NotFixed } else { Outcome::Unverifiable };
        return Ok(conclude(outcome, report(state, &tests)));
    }
    let question = format!(
        "The tests pass now. Are these problems fixed, with no test weakened? \
         If neither the tests nor the code can show it, they are unverifiable.\n{}",
        list(state)
    );
    let Review { verdict, reason } = cx.deps().review(cx, worktree, &question).await?;
    let outcome = match verdict {
        Verdict::Fixed => Outcome::Fixed,
        Verdict::NotFixed => Outcome::NotFixed,
        Verdict::Unverifiable => Outcome::Unverifiable,
    };
    Ok(conclude(outcome, reason))
}

pub(crate) async fn commit(state: &Repair, cx: &Context<Workshop>) -> NodeResult<RepairUpdate> {
    let message = format!("Fix {}\n\n{}", state.focus, list(state));
    let commit = cx.step("commit", state.worktree.commit(&message)).await?;
    state.worktree.discard().await?;
    Ok(Repair::update().commit(Some(commit)))
}

pub(crate) async fn give_up(_: &Repair, _: &Context<Workshop>) -> NodeResult<RepairUpdate> {
    Ok(Repair::update().outcome(Some(Outcome::Exhausted)))
}

fn list(state: &Repair) -> String {
    format!("- {}", state.findings.join("\n- "))
}
