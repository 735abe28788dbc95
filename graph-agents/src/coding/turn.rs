//! What passes between an [`Agent`](super::Agent) and the program behind it.

use std::path::PathBuf;

use graph_runtime::NodeError;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Sandbox;

/// One message to an agent.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Turn {
    /// The message.
    pub prompt: String,
    /// Where the agent works.
    pub folder: PathBuf,
    /// What it may do.
    pub sandbox: Sandbox,
    /// The model. If it is unset, the program chooses.
    pub model: Option<String>,
    /// The JSON Schema, draft 7, that the answer should follow.
    pub schema: Option<Value>,
    /// The id of the conversation to continue.
    pub conversation: Option<String>,
}

/// What an agent reports during a turn.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// The conversation has this id.
    Started(String),
    /// The agent uses a tool. The text is for people to read.
    Working(String),
    /// What the conversation has taken so far.
    Spent(Spent),
}

/// Receives an agent's reports as they come.
pub type OnProgress<'a> = &'a (dyn Fn(Progress) + Send + Sync);

/// What a conversation has taken, over all of its turns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spent {
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// The cost in millionths of a dollar, if the program knows it.
    pub microdollars: Option<u64>,
}

/// Why a turn gave no answer. [`NodeError::downcast_ref`] finds it in a node's error.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// The sandbox refused an edit, whatever the agent said afterwards. It is not retried.
    #[error("the agent was denied an edit: {0}")]
    Denied(String),
    /// The program does not have the conversation with this id. It is not retried.
    #[error("the agent cannot continue conversation {0}; clear it from the state to start anew")]
    Lost(String),
    /// The same turn would fail again, as with a missing program or a wrong key. It is not retried.
    #[error("{0}")]
    Unusable(String),
    /// The agent ended with nothing to say, or without the typed output.
    #[error("the agent ended without an answer")]
    NoAnswer,
    /// Any other failure, such as an overloaded provider.
    #[error("{0}")]
    Failed(String),
}

impl AgentError {
    pub(super) fn into_node_error(self) -> NodeError {
        match self {
            Self::Denied(_) | Self::Lost(_) | Self::Unusable(_) => NodeError::fatal(self),
            Self::NoAnswer | Self::Failed(_) => self.into(),
        }
    }
}
