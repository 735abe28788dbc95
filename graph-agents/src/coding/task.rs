//! What a node asks of an agent.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Conversation;

/// What an agent may do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sandbox {
    /// Read, and change nothing.
    #[default]
    ReadOnly,
    /// Change the files of its folder. Claude Code gets no shell. Codex runs commands in its own
    /// sandbox, with no network.
    Edit,
    /// Run any command with the user's rights. Use it in a container or a virtual machine.
    Unrestricted,
}

/// A piece of work for an agent.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Task {
    pub(super) prompt: String,
    pub(super) folder: PathBuf,
    pub(super) sandbox: Sandbox,
    pub(super) model: Option<String>,
    pub(super) conversation: Option<Conversation>,
}

impl Task {
    /// A read-only task in a new conversation.
    pub fn new(prompt: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        let (prompt, folder) = (prompt.into(), folder.into());
        Self { prompt, folder, sandbox: Sandbox::ReadOnly, model: None, conversation: None }
    }

    /// Sets what the agent may do.
    pub fn sandbox(self, sandbox: Sandbox) -> Self {
        Self { sandbox, ..self }
    }

    /// Chooses the model for this task alone.
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Continues the conversation of an earlier [`Answer`](super::Answer), if there is one.
    pub fn conversation(self, conversation: impl Into<Option<Conversation>>) -> Self {
        Self { conversation: conversation.into(), ..self }
    }
}
