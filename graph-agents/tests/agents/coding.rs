//! What `Agent` adds to any coding agent, on a real runner.

use std::{path::PathBuf, time::Duration};

use graph_agents::{
    coding::{Agent, AgentError, Conversation, Sandbox, ScriptedAgent, ScriptedTurn, Task},
    model::{INPUT_TOKENS, OUTPUT_TOKENS},
};
use graph_runtime::prelude::*;
use serde_json::json;

use crate::command::eventually;

#[state]
pub(crate) struct Job {
    pub(crate) folder: PathBuf,
    pub(crate) prompt: String,
    pub(crate) conversation: Option<Conversation>,
    pub(crate) answer: String,
    pub(crate) output_tokens: u64,
}

async fn work(job: &Job, cx: &Context<Agent>) -> NodeResult<JobUpdate> {
    let task = Task::new(&job.prompt, &job.folder).sandbox(Sandbox::Edit);
    let answer = cx.deps().text(cx, "work", task.conversation(job.conversation.clone())).await?;
    if job.folder.join("break the node").exists() {
        return Err(NodeError::msg("the node broke"));
    }
    let update = Job::update().conversation(Some(answer.conversation)).answer(answer.output);
    Ok(update.output_tokens(cx.metered(OUTPUT_TOKENS)))
}

graph! {
    pub(crate) enum JobGraph(state: Job, agent: Agent) { work }
    START -> work -> END;
}

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
pub(crate) struct Verdict {
    #[schemars(range(max = 10))]
    pub(crate) score: u8,
    pub(crate) note: Option<String>,
}

fn thread(agent: Agent) -> Thread<JobGraph> {
    Runner::<JobGraph>::new(agent, MemoryStore::new()).thread("t")
}

fn conversations(agent: &ScriptedAgent) -> Vec<String> {
    agent.turns().into_iter().map(|turn| turn.conversation.unwrap_or("new".into())).collect()
}

#[tokio::test]
async fn a_later_visit_continues_the_conversation_and_meters_only_its_own_turn() {
    let script = ScriptedAgent::new(["one two", "three"]);
    let thread = thread(Agent::new(script.clone()));
    thread.invoke(Job::update().prompt("first")).await.unwrap();
    let state = thread.invoke(Job::update().prompt("second")).await.unwrap().state;
    assert_eq!((&*state.answer, state.output_tokens), ("three", 3));
    assert_eq!(conversations(&script), ["new", "1"]);
    assert_eq!(script.turns()[1].prompt, "second");
}

#[tokio::test]
async fn a_turn_that_failed_or_timed_out_goes_on_in_the_same_conversation() {
    let overloaded = ScriptedTurn::fail(AgentError::Failed("overloaded".into()));
    let script = ScriptedAgent::new([overloaded, ScriptedTurn::hang(), "done".into()]);
    let thread = thread(Agent::new(script.clone()).timeout(Duration::from_millis(50)));
    let error = thread.invoke(Job::update().prompt("the task")).await.unwrap_err();
    assert!(error.to_string().contains("overloaded"), "{error}");
    let error = thread.recover().await.unwrap_err();
    assert!(error.to_string().contains("did not finish within 50ms"), "{error}");

    assert_eq!(thread.recover().await.unwrap().state.answer, "done");
    assert_eq!(conversations(&script), ["new", "1", "1"]);
    let prompt = &script.turns()[2].prompt;
    assert!(
        prompt.starts_with("Your last turn did not finish") && prompt.ends_with("\n\nthe task")
    );
}

#[tokio::test]
async fn a_finished_call_is_not_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let script = ScriptedAgent::new([ScriptedTurn::say("done").write("break the node", "")]);
    let thread = thread(Agent::new(script.clone()));
    thread.invoke(Job::update().prompt("go").folder(folder.path().to_owned())).await.unwrap_err();
    std::fs::remove_file(folder.path().join("break the node")).unwrap();
    let state = thread.recover().await.unwrap().state;
    assert_eq!((&*state.answer, state.output_tokens, script.turns().len()), ("done", 1, 1));
}

#[tokio::test]
async fn a_conversation_that_was_never_saved_starts_again_but_a_lost_one_is_an_error() {
    let store = MemoryStore::new();
    let with = |script: &ScriptedAgent| {
        Runner::<JobGraph>::new(Agent::new(script.clone()), store.clone()).thread("t")
    };
    let failing = ScriptedAgent::new([ScriptedTurn::fail(AgentError::Failed("killed".into()))]);
    with(&failing).invoke(Job::update().prompt("the task")).await.unwrap_err();

    let forgetful = ScriptedAgent::new(["done"]);
    with(&forgetful).recover().await.unwrap();
    assert_eq!(conversations(&forgetful), ["1", "new"]);
    assert_eq!(forgetful.turns()[1].prompt, "the task");

    let forgetful = ScriptedAgent::new(["done"]);
    let error = with(&forgetful).invoke(Job::update().prompt("more")).await.unwrap_err();
    assert!(error.to_string().contains("cannot continue conversation 1"), "{error}");
    // The way out that the message names.
    with(&forgetful).update(Job::update().conversation(None)).await.unwrap();
    assert_eq!(with(&forgetful).recover().await.unwrap().state.answer, "done");
}

#[tokio::test]
async fn a_dropped_run_can_be_recovered() {
    let script = ScriptedAgent::new([ScriptedTurn::hang(), "done".into()]);
    let thread = thread(Agent::new(script.clone()));
    tokio::select! {
        _ = thread.invoke(Job::update().prompt("go")) => panic!("the turn hangs"),
        () = async {
            eventually("the turn has begun", || script.turns().len() == 1).await;
            tokio::time::sleep(Duration::from_millis(200)).await;
        } => {}
    }
    assert_eq!(thread.recover().await.unwrap().state.answer, "done");
    assert_eq!(conversations(&script), ["new", "1"]);
}

#[tokio::test]
async fn a_wrong_answer_is_sent_back_twice_at_most() {
    let [high, good] = [11, 9].map(|score| ScriptedTurn::json(json!({ "score": score })));
    let script =
        ScriptedAgent::new([high.clone(), "prose".into(), good, high.clone(), high.clone(), high]);
    let (agent, cx) = (Agent::new(script.clone()), Context::test(()));
    let answer = agent.typed::<Verdict>(&cx, "a", Task::new("Score it.", ".")).await.unwrap();
    assert_eq!(answer.output, Verdict { score: 9, note: None });
    assert_eq!(conversations(&script), ["new", "1", "1"]);
    assert!(script.turns()[1].prompt.contains("/score"));

    let error = agent.typed::<Verdict>(&cx, "b", Task::new("Score it.", ".")).await.unwrap_err();
    assert!(error.to_string().contains("no valid answer in 3 turns"), "{error}");
    let error = agent.typed::<bool>(&cx, "c", Task::new("Is it?", ".")).await.unwrap_err();
    assert_eq!(error.to_string(), "an agent answers with a struct, not boolean");
}

#[tokio::test]
async fn a_task_is_read_only_unless_told_and_needs_a_prompt_and_an_answer() {
    let folder = tempfile::tempdir().unwrap();
    let script = ScriptedAgent::new([ScriptedTurn::say("done").write("file", ""), " \n".into()]);
    let (agent, cx) = (Agent::new(script), Context::test(()));
    let denied = agent.text(&cx, "a", Task::new("go", folder.path())).await.unwrap_err();
    assert_eq!(denied.downcast_ref(), Some(&AgentError::Denied("Write file".into())));
    assert!(denied.is_fatal() && !folder.path().join("file").exists());

    let silent = agent.text(&cx, "b", Task::new("go", folder.path())).await.unwrap_err();
    assert_eq!(silent.downcast_ref(), Some(&AgentError::NoAnswer));
    let empty = agent.text(&cx, "c", Task::new(" ", folder.path())).await.unwrap_err();
    assert_eq!(empty.to_string(), "the agent's prompt is empty");
}

#[tokio::test]
async fn a_spent_budget_starts_no_turn() {
    let script = ScriptedAgent::new(["done", "never"]);
    let (agent, cx) =
        (Agent::new(script.clone()).token_budget(3).model("usual"), Context::test(()));
    agent.text(&cx, "a", Task::new("two words", ".").model("special")).await.unwrap();
    let error = agent.text(&cx, "b", Task::new("more", ".")).await.unwrap_err();
    assert!(error.to_string().contains("3 of 3 tokens"), "{error}");
    assert_eq!(cx.metered(INPUT_TOKENS), 2);
    assert_eq!(
        script.turns().into_iter().map(|turn| turn.model).collect::<Vec<_>>(),
        [Some("special".into())]
    );
}
