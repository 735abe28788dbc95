//! The nodes of the graph.

use graph_agents::{command::Command, git::Worktree};
use graph_examples::Workshop;
use graph_runtime::prelude::*;

use crate::{
    Research, ResearchUpdate,
    results::{Trial, log},
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Idea {
    /// What you changed, in one line.
    #[schemars(length(min = 1))]
    description: String,
}

pub(crate) async fn setup(_: &Research, cx: &Context<Workshop>) -> NodeResult<ResearchUpdate> {
    Ok(Research::update().worktree(Worktree::create(cx, &cx.deps().repo, "autoresearch").await?))
}

pub(crate) async fn baseline(
    state: &Research,
    cx: &Context<Workshop>,
) -> NodeResult<ResearchUpdate> {
    let trial = run(state, cx, Trial::new(state.worktree.base.clone(), "baseline".into())).await?;
    log(cx, &state.results, &trial, trial.metric.is_some()).await?;
    Ok(Research::update().best(trial.clone()).trial(trial))
}

pub(crate) async fn edit(state: &Research, cx: &Context<Workshop>) -> NodeResult<ResearchUpdate> {
    let Research { program, trial, best, .. } = state;
    let prompt = format!(
        "{program}\n\nThe last experiment: {trial}\nThe files are now those of the best one: {best}\n\n\
         Make the edit for one new experiment. It will be run for you."
    );
    let task = cx.deps().edit(&state.worktree, &prompt).conversation(state.conversation.clone());
    let answer = cx.deps().agent.typed(cx, "edit", task).await?;
    let Idea { description } = answer.output;
    let trial = Trial::new(state.worktree.commit(&description).await?, description);
    Ok(Research::update().trial(trial).conversation(Some(answer.conversation)).experiments(1))
}

pub(crate) async fn measure(
    state: &Research,
    cx: &Context<Workshop>,
) -> NodeResult<ResearchUpdate> {
    let trial = state.trial.clone();
    let changed = state.worktree.changed_files(&state.best.commit).await?;
    // Neither noise nor an edit to the measuring code may pass for progress.
    let trial = match changed.iter().find(|file| !state.program.may_edit(file)) {
        Some(file) => {
            Trial { problem: format!("It was not run: {file} may not be edited."), ..trial }
        }
        None if changed.is_empty() => {
            Trial { problem: "It was not run: no file changed.".into(), ..trial }
        }
        None => run(state, cx, trial).await?,
    };
    Ok(Research::update().trial(trial))
}

pub(crate) async fn keep(state: &Research, cx: &Context<Workshop>) -> NodeResult<ResearchUpdate> {
    log(cx, &state.results, &state.trial, true).await?;
    Ok(Research::update().best(state.trial.clone()))
}

pub(crate) async fn revert(state: &Research, cx: &Context<Workshop>) -> NodeResult<ResearchUpdate> {
    state.worktree.reset(&state.best.commit).await?;
    log(cx, &state.results, &state.trial, false).await?;
    Ok(Research::update())
}

async fn run(state: &Research, cx: &Context<Workshop>, trial: Trial) -> NodeResult<Trial> {
    let program = &state.program;
    // Many programs log their figures to standard error.
    let command = Command::shell(format!("exec 2>&1\n{}", program.run)).timeout(program.time_limit);
    let (output, printed) =
        state.worktree.measure(cx, "run", command, |line| program.metric_in(line)).await?;
    let problem = match printed.and_then(|text| text.parse::<f64>().ok()) {
        _ if !output.success() => format!("It {}", output.report()),
        Some(metric) if metric.is_finite() => return Ok(Trial { metric: Some(metric), ..trial }),
        _ => format!("It printed no `{}: NUMBER`, and {}", program.metric, output.report()),
    };
    Ok(Trial { crashed: true, problem, ..trial })
}
