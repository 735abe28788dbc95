//! An agent that does what a test tells it to.

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde::Serialize;
use serde_json::json;

use super::{AgentError, CodingAgent, OnProgress, Progress, Sandbox, Spent, Turn};

/// One turn of a script. A string converts to a turn that says it.
#[derive(Debug, Clone)]
#[must_use]
pub struct ScriptedTurn {
    files: Vec<(PathBuf, String)>,
    end: Option<Result<String, AgentError>>,
}

impl ScriptedTurn {
    /// Ends with this message.
    pub fn say(text: impl Into<String>) -> Self {
        Self { files: Vec::new(), end: Some(Ok(text.into())) }
    }

    /// Ends with a typed answer.
    pub fn json(value: impl Serialize) -> Self {
        Self::say(json!(value).to_string())
    }

    /// Ends with this error.
    pub fn fail(error: AgentError) -> Self {
        Self { files: Vec::new(), end: Some(Err(error)) }
    }

    /// Never ends: for tests of timeouts, cancellation and recovery.
    pub fn hang() -> Self {
        Self { files: Vec::new(), end: None }
    }

    /// First writes a file in the task's folder. A read-only task denies it, as a real agent's does.
    pub fn write(mut self, path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        self.files.push((path.into(), text.into()));
        self
    }
}

impl From<&str> for ScriptedTurn {
    fn from(text: &str) -> Self {
        Self::say(text)
    }
}

/// A [`CodingAgent`] for tests. It counts each word as a token, and numbers its conversations from 1.
///
/// Clones share the script, so keep one to look at the [`turns`](Self::turns) afterwards.
#[derive(Clone)]
pub struct ScriptedAgent(Arc<Mutex<Script>>);

struct Script {
    next: Box<dyn FnMut(&Turn) -> ScriptedTurn + Send>,
    turns: Vec<Turn>,
    conversations: HashMap<String, Spent>,
}

impl ScriptedAgent {
    /// Takes these turns in order. One past the last is an error.
    pub fn new(turns: impl IntoIterator<Item = impl Into<ScriptedTurn>>) -> Self {
        let mut turns = turns.into_iter().map(Into::into).collect::<Vec<_>>().into_iter();
        let over =
            || ScriptedTurn::fail(AgentError::Unusable("the script has no more turns".into()));
        Self::from_fn(move |_| turns.next().unwrap_or_else(over))
    }

    /// Chooses what to do from each turn, which suits nodes that run at once.
    pub fn from_fn(next: impl FnMut(&Turn) -> ScriptedTurn + Send + 'static) -> Self {
        let script =
            Script { next: Box::new(next), turns: Vec::new(), conversations: HashMap::new() };
        Self(Arc::new(Mutex::new(script)))
    }

    /// Every turn so far, in order of arrival.
    pub fn turns(&self) -> Vec<Turn> {
        self.script().turns.clone()
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Script {
    fn advance(
        &mut self,
        turn: &Turn,
        on_progress: OnProgress<'_>,
    ) -> Result<ScriptedTurn, AgentError> {
        self.turns.push(turn.clone());
        let id = match turn.conversation.clone() {
            Some(id) if !self.conversations.contains_key(&id) => return Err(AgentError::Lost(id)),
            Some(id) => id,
            None => (self.conversations.len() + 1).to_string(),
        };
        on_progress(Progress::Started(id.clone()));
        let line = (self.next)(turn);
        let words = |text: &str| text.split_whitespace().count() as u64;
        let spent = self.conversations.entry(id).or_default();
        spent.input_tokens += words(&turn.prompt);
        spent.output_tokens += line.end.iter().flatten().map(|text| words(text)).sum::<u64>();
        on_progress(Progress::Spent(*spent));
        Ok(line)
    }
}

#[async_trait::async_trait]
impl CodingAgent for ScriptedAgent {
    fn name(&self) -> &str {
        "scripted"
    }

    async fn turn(&self, turn: &Turn, on_progress: OnProgress<'_>) -> Result<String, AgentError> {
        let line = self.script().advance(turn, on_progress)?;
        for (path, text) in line.files {
            if turn.sandbox == Sandbox::ReadOnly {
                return Err(AgentError::Denied(format!("Write {}", path.display())));
            }
            let path = turn.folder.join(path);
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, text));
            written.map_err(|error| {
                AgentError::Unusable(format!("cannot write {}: {error}", path.display()))
            })?;
        }
        match line.end {
            Some(end) => end,
            None => std::future::pending().await,
        }
    }
}
