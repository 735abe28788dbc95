//! The nodes that make the change.

use graph_agents::git::Worktree;
use graph_examples::Workshop;
use graph_runtime::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Change, ChangeUpdate, pull_request};

/// The pull request for the whole change so far.
#[derive(Deserialize, JsonSchema)]
struct Proposal {
    /// One line, in the imperative.
    #[schemars(length(min = 1, max = 100))]
    title: String,
    /// What changes and why, in Markdown.
    description: String,
}

#[derive(Deserialize, JsonSchema)]
struct Review {
    /// What must change before this is merged. Empty if nothing must.
    problems: Vec<String>,
}

pub(crate) async fn setup(state: &Change, cx: &Context<Workshop>) -> NodeResult<ChangeUpdate> {
    let worktree = Worktree::create(cx, &cx.deps().repo, "change").await?;
    pull_request::find(&worktree, &state.remote).await?;
    Ok(Change::update().worktree(worktree))
}

pub(crate) async fn implement(state: &Change, cx: &Context<Workshop>) -> NodeResult<ChangeUpdate> {
    let prompt = match state.feedback.as_str() {
        "" => format!("Make this change, with tests: {}", state.request),
        feedback => {
            format!("The change was sent back: {feedback}\n\nGo on. The request: {}", state.request)
        }
    };
    let task = cx.deps().edit(&state.worktree, &prompt).conversation(state.conversation.clone());
    let answer = cx.deps().agent.typed(cx, "implement", task).await?;
    let Proposal { title, description } = answer.output;
    state.worktree.commit(&format!("{title}\n\n{description}")).await?;
    let update =
        Change::update().conversation(Some(answer.conversation)).verified(false).approved(false);
    Ok(update.title(title).description(description))
}

pub(crate) async fn verify(state: &Change, cx: &Context<Workshop>) -> NodeResult<ChangeUpdate> {
    let worktree = &state.worktree;
    let send_back = |feedback: String| Ok(Change::update().verified(false).feedback(feedback));
    if worktree.changed_files(&worktree.base).await?.is_empty() {
        return send_back("No file has changed.".to_owned());
    }
    let tests = worktree.check(cx, "tests", state.test.command()).await?;
    if !tests.success() {
        return send_back(format!("`{}` {}", state.test.script, tests.report()));
    }
    let question = format!("The tests pass. Review this change for the request: {}", state.request);
    let Review { problems } = cx.deps().review(cx, worktree, &question).await?;
    if !problems.is_empty() {
        return send_back(problems.join("\n"));
    }
    let update = Change::update().verified(true).feedback("").commit(worktree.head().await?);
    Ok(update.unpushed(worktree.unpushed(&state.remote).await?))
}

pub(crate) async fn simplify(state: &Change, cx: &Context<Workshop>) -> NodeResult<ChangeUpdate> {
    let prompt = "Simplify your change where you can, with the same behaviour. Say what you did.";
    let task = cx.deps().edit(&state.worktree, prompt).conversation(state.conversation.clone());
    let answer = cx.deps().agent.text(cx, "simplify", task).await?;
    state.worktree.commit(&format!("Simplify the change\n\n{}", answer.output)).await?;
    Ok(Change::update().conversation(Some(answer.conversation)))
}

pub(crate) async fn undo_simplify(
    state: &Change,
    _: &Context<Workshop>,
) -> NodeResult<ChangeUpdate> {
    state.worktree.reset(&state.commit).await?;
    Ok(Change::update().verified(true).feedback(""))
}
