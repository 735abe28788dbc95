//! A coding agent with what a node needs around it.

use std::{sync::Arc, time::Duration};

use graph_runtime::{Context, NodeError, NodeResult};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::mpsc;

use super::{
    AgentError, CodingAgent, Conversation, Progress, Spent, Task, Turn, conversation::Notes,
};
use crate::model::{OutputType, budget::Budget};

const REPAIRS: u32 = 2;
const INTERRUPTED: &str =
    "Your last turn did not finish, so part of this may be done. Check, and do the rest.";

/// A [`CodingAgent`] whose calls are durable, timed and metered. Clones share the agent.
///
/// A call is a [step](Context::step) under its `key`. Once it has finished, a node that runs again
/// gets the same answer. If it was cut short by a kill, a timeout or an error, the node's next run
/// continues the same conversation.
#[derive(Clone)]
pub struct Agent {
    program: Arc<dyn CodingAgent>,
    model: Option<String>,
    timeout: Duration,
    budget: Budget,
}

/// What an agent has answered.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answer<T> {
    /// Its last message.
    pub output: T,
    /// What to give to [`Task::conversation`] in order to go on.
    pub conversation: Conversation,
}

impl Agent {
    /// Wraps `program`, with its own default model, 30 minutes a turn and no budget.
    pub fn new(program: impl CodingAgent + 'static) -> Self {
        let timeout = Duration::from_secs(30 * 60);
        Self { program: Arc::new(program), model: None, timeout, budget: Budget::default() }
    }

    /// Chooses the model for tasks that name none.
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Limits each turn. One that runs out fails the call, and is left to the node's `#[retry]`.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Starts no turn once the thread has used this many tokens, in and out.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.budget.tokens = Some(tokens);
        self
    }

    /// The agent's last message. An empty one is an error.
    pub async fn text(
        &self,
        cx: &Context<impl Send + Sync>,
        key: &str,
        task: Task,
    ) -> NodeResult<Answer<String>> {
        self.call(cx, key, task, None, |text| Ok(text.to_owned())).await
    }

    /// The agent's answer as a `T`, which must be a struct. An answer that breaks the type's schema
    /// goes back into the conversation with the reason, twice at most.
    pub async fn typed<T: JsonSchema + DeserializeOwned>(
        &self,
        cx: &Context<impl Send + Sync>,
        key: &str,
        task: Task,
    ) -> NodeResult<Answer<T>> {
        let output = OutputType::<T>::new()?;
        if output.schema()["type"] != "object" {
            let name = T::schema_name();
            return Err(NodeError::fatal(format!("an agent answers with a struct, not {name}")));
        }
        self.call(cx, key, task, Some(output.schema()), |text| output.parse(text)).await
    }

    async fn call<T>(
        &self,
        cx: &Context<impl Send + Sync>,
        key: &str,
        task: Task,
        schema: Option<&Value>,
        parse: impl Fn(&str) -> Result<T, String> + Sync,
    ) -> NodeResult<Answer<T>> {
        let converse = self.converse(cx, key, task, schema, |text| parse(text).err());
        let (text, conversation) = cx.step(key, converse).await?;
        Ok(Answer { output: parse(&text).map_err(NodeError::fatal)?, conversation })
    }

    /// Takes turns until the answer has no `problem`.
    async fn converse(
        &self,
        cx: &Context<impl Send + Sync>,
        key: &str,
        task: Task,
        schema: Option<&Value>,
        problem: impl Fn(&str) -> Option<String>,
    ) -> NodeResult<(String, Conversation)> {
        if task.prompt.trim().is_empty() {
            return Err(NodeError::fatal("the agent's prompt is empty"));
        }
        let turn = |prompt: String, conversation: Option<&Conversation>| Turn {
            prompt,
            folder: task.folder.clone(),
            sandbox: task.sandbox,
            model: task.model.clone().or(self.model.clone()),
            schema: schema.cloned(),
            conversation: conversation.map(|conversation| conversation.id.clone()),
        };
        let mut notes = Notes::recall(cx, key).await;
        let (prompt, known) = match notes.latest.clone() {
            Some(noted) => (format!("{INTERRUPTED}\n\n{}", task.prompt), Some(noted)),
            None => (task.prompt.clone(), task.conversation.clone()),
        };
        let mut result = self.take(cx, &mut notes, turn(prompt, known.as_ref()), known).await;

        // A program killed right after its start has told an id, but saved nothing under it.
        let error = result.as_ref().err().and_then(NodeError::downcast_ref);
        if matches!(error, Some(AgentError::Lost(_))) && task.conversation.is_none() {
            result = self.take(cx, &mut notes, turn(task.prompt.clone(), None), None).await;
        }

        let (mut text, mut conversation) = result?;
        let mut repairs = 0;
        while let Some(problem) = problem(&text) {
            if repairs == REPAIRS {
                let turns = repairs + 1;
                return Err(
                    format!("the agent gave no valid answer in {turns} turns: {problem}").into()
                );
            }
            repairs += 1;
            let prompt = format!("Your answer was refused: {problem}. Give it again, corrected.");
            let again = turn(prompt, Some(&conversation));
            (text, conversation) = self.take(cx, &mut notes, again, Some(conversation)).await?;
        }
        Ok((text, conversation))
    }

    /// Takes one turn, and notes its conversation while it runs.
    async fn take<D: Send + Sync>(
        &self,
        cx: &Context<D>,
        notes: &mut Notes<'_, D>,
        turn: Turn,
        mut known: Option<Conversation>,
    ) -> NodeResult<(String, Conversation)> {
        self.budget.check(cx)?;
        let name = self.program.name();
        if let Some(other) = known.as_ref().map(|known| &known.agent).filter(|agent| *agent != name)
        {
            return Err(NodeError::fatal(format!(
                "{name} cannot continue a conversation of {other}"
            )));
        }

        let (reporter, mut reports) = mpsc::unbounded_channel();
        let work = async move {
            let report = move |progress| _ = reporter.send(progress);
            Ok(tokio::time::timeout(self.timeout, self.program.turn(&turn, &report)).await)
        };
        let listen = async {
            while let Some(progress) = reports.recv().await {
                match (progress, &mut known) {
                    (Progress::Working(text), _) => cx.emit(text),
                    (Progress::Started(id), None) => {
                        let new = Conversation { agent: name.into(), id, spent: Spent::default() };
                        notes.note(known.insert(new)).await?;
                    }
                    (Progress::Started(id), Some(known)) if id == known.id => {
                        notes.note(known).await?
                    }
                    (Progress::Started(_), Some(known)) => {
                        return Err(AgentError::Lost(known.id.clone()).into_node_error());
                    }
                    (Progress::Spent(total), Some(known)) => {
                        let before = known.spent;
                        known.meter(cx, total);
                        if known.spent != before {
                            notes.note(known).await?;
                        }
                    }
                    (Progress::Spent(_), None) => {}
                }
            }
            Ok(())
        };
        let (ended, ()) = tokio::try_join!(work, listen)?;

        let late = |_| format!("the agent did not finish within {:?}", self.timeout);
        let text = ended.map_err(late)?.map_err(AgentError::into_node_error)?;
        if text.trim().is_empty() {
            return Err(AgentError::NoAnswer.into_node_error());
        }
        Ok((
            text,
            known.ok_or_else(|| NodeError::fatal(format!("{name} told no conversation id")))?,
        ))
    }
}
