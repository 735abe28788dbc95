//! Keeps a coding agent working until a separate judge finds the goal met.

use std::{num::NonZeroU32, process::ExitCode};

use graph_agents::{coding::Conversation, git::Worktree};
use graph_console::Console;
use graph_examples::{Workshop, WorkshopOptions, not_blank};
use graph_runtime::prelude::*;

#[state]
struct Goal {
    goal: String,
    #[default(5)]
    max_rounds: u32,
    worktree: Worktree,
    /// The worker's. It lasts over rounds, and over the turns of the thread.
    conversation: Option<Conversation>,
    /// What the worker says it has done.
    #[reset]
    report: String,
    #[reset]
    met: bool,
    /// Why the judge finds the goal met or unmet.
    #[reset]
    reason: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Judgement {
    /// The evidence. If the goal is unmet, what is still missing.
    #[schemars(length(min = 1))]
    reason: String,
    /// Whether the whole goal is met.
    met: bool,
}

graph! {
    /// Keeps a coding agent working until a separate judge finds the goal met.
    enum GoalGraph(state: Goal, workshop: Workshop) {
        /// Makes a worktree and a branch.
        setup,
        /// Works towards the goal, always in the same conversation.
        #[max_visits(state.max_rounds, else = END)]
        #[retry(1)]
        work,
        /// Looks at the files with fresh eyes.
        #[retry(1)]
        judge,
        /// Commits the work to the branch.
        #[requires(judge)]
        commit,
    }

    START -> if state.worktree.branch.is_empty() { setup } else { work };
    setup -> work -> judge;
    judge -> if state.met { commit } else { work };
    commit -> END;
}

async fn setup(_: &Goal, cx: &Context<Workshop>) -> NodeResult<GoalUpdate> {
    Ok(Goal::update().worktree(Worktree::create(cx, &cx.deps().repo, "goal").await?))
}

async fn work(state: &Goal, cx: &Context<Workshop>) -> NodeResult<GoalUpdate> {
    let prompt = match state.reason.as_str() {
        "" => format!("Reach this goal, then say what you did: {}", state.goal),
        reason => {
            format!("A judge finds the goal unmet: {reason}\n\nGo on. The goal: {}", state.goal)
        }
    };
    let task = cx.deps().edit(&state.worktree, &prompt).conversation(state.conversation.clone());
    let answer = cx.deps().agent.text(cx, "work", task).await?;
    Ok(Goal::update().report(answer.output).conversation(Some(answer.conversation)))
}

async fn judge(state: &Goal, cx: &Context<Workshop>) -> NodeResult<GoalUpdate> {
    let Goal { goal, report, .. } = state;
    let question =
        format!("Is this goal met? {goal}\n\nCheck the worker's claim against the files: {report}");
    let Judgement { met, reason } = cx.deps().review(cx, &state.worktree, &question).await?;
    Ok(Goal::update().met(met).reason(reason))
}

async fn commit(state: &Goal, _: &Context<Workshop>) -> NodeResult<GoalUpdate> {
    state.worktree.commit(&format!("{}\n\n{}", state.goal, state.report)).await?;
    Ok(Goal::update())
}

#[derive(clap::Args)]
struct Input {
    /// What should be true of the repository
    #[arg(value_parser = not_blank)]
    goal: String,
    /// How often the agent may try
    #[arg(long, value_name = "N", default_value = "5")]
    max_rounds: NonZeroU32,
}

fn summary(state: &Goal) -> String {
    let Goal { reason, worktree, .. } = state;
    match state.met {
        true => format!("The goal is met, on branch {}. {reason}", worktree.branch),
        false => {
            format!("The goal is not met. {reason}\nThe work is in {}", worktree.path.display())
        }
    }
}

fn main() -> ExitCode {
    Console::<GoalGraph, WorkshopOptions>::new("goal", Workshop::open)
        .input(|input: Input, _| {
            Ok(Goal::update().goal(input.goal).max_rounds(input.max_rounds.get()))
        })
        .document("report")
        .summary(summary)
        .main()
}
