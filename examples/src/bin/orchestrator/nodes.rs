//! What each node does.

use std::sync::Arc;

use graph_agents::{
    model::Request,
    tools::{Agent, Chat, Tool, ToolAgent},
};
use graph_examples::Library;
use graph_runtime::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Briefs, Entry, Job, JobUpdate, Verdict};

const PASSAGES_PER_SEARCH: usize = 5;

type Cx = Context<Library>;

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// A few words to search for.
    query: String,
}

#[derive(Deserialize, JsonSchema)]
struct Review {
    /// The best answer to the task that the work so far allows.
    result: String,
    /// Choose `ask_person` only for what nobody but the person can know or decide.
    verdict: Verdict,
    /// What to rework, or the question for the person. Empty when done.
    concern: String,
}

/// The job so far, and the brief of the worker who reads it.
fn situation(state: &Job, brief: Option<&str>) -> String {
    let Job { task, log, result, concern, .. } = state;
    json!({ "task": task, "log": log, "result": result, "concern": concern, "your_brief": brief })
        .to_string()
}

fn logged(from: &str, asked: Option<&str>, said: String) -> JobUpdate {
    let asked = asked.unwrap_or_default().to_owned();
    Job::update().log(vec![Entry { from: from.to_owned(), asked, said }])
}

pub(crate) async fn plan(state: &Job, cx: &Cx) -> NodeResult<JobUpdate> {
    let request = Request::new()
        .system("Plan the next round: brief the workers it needs. They work apart, all at once.")
        .user(situation(state, None));
    let someone = |briefs: &Briefs| {
        if *briefs == Briefs::default() { Err("brief at least one worker".into()) } else { Ok(()) }
    };
    Ok(Job::update().briefs(cx.deps().llm.typed_checked(cx, request, someone).await?))
}

pub(crate) async fn researcher(state: &Job, cx: &Cx) -> NodeResult<JobUpdate> {
    let index = Arc::clone(&cx.deps().search);
    let search = Tool::new("search", "Finds passages.", move |Query { query }, _| {
        let index = Arc::clone(&index);
        async move { index.search(&query, PASSAGES_PER_SEARCH).await }
    })?;
    let agent = Agent::new(cx.deps().llm.clone(), [search])?
        .instructions("Research your brief with the search tool, and name each fact's source.");
    let brief = state.briefs.researcher.as_deref();
    let chat = cx.call::<ToolAgent>("research", agent, Chat::user(situation(state, brief))).await?;
    Ok(logged("researcher", brief, chat.answer().unwrap_or_default()))
}

pub(crate) async fn writer(state: &Job, cx: &Cx) -> NodeResult<JobUpdate> {
    let brief = state.briefs.writer.as_deref();
    let request =
        Request::new().system("Draft what your brief asks for.").user(situation(state, brief));
    Ok(logged("writer", brief, cx.deps().llm.text(cx, request).await?))
}

pub(crate) async fn critic(state: &Job, cx: &Cx) -> NodeResult<JobUpdate> {
    let brief = state.briefs.critic.as_deref();
    let request = Request::new()
        .system("Criticize what your brief points to: name its risks and mistakes.")
        .user(situation(state, brief));
    Ok(logged("critic", brief, cx.deps().llm.text(cx, request).await?))
}

pub(crate) async fn review(state: &Job, cx: &Cx) -> NodeResult<JobUpdate> {
    let request = Request::new()
        .system("Review the log: put the work together, and judge whether it does the task.")
        .user(situation(state, None));
    let complete = |review: &Review| match review.verdict {
        Verdict::Done if review.result.trim().is_empty() => Err("give the result".into()),
        Verdict::Rework | Verdict::AskPerson if review.concern.trim().is_empty() => {
            Err("give your concern".into())
        }
        _ => Ok(()),
    };
    let review = cx.deps().llm.typed_checked(cx, request, complete).await?;
    Ok(Job::update().result(review.result).verdict(Some(review.verdict)).concern(review.concern))
}

pub(crate) async fn ask_person(state: &Job, cx: &Cx) -> NodeResult<JobUpdate> {
    let question = match state.verdict {
        Some(Verdict::AskPerson) => state.concern.clone(),
        _ => format!("Rework has not settled this. How should we go on? {}", state.concern),
    };
    let answer = cx.ask("guidance", &question).await?;
    Ok(logged("person", Some(&question), answer))
}
