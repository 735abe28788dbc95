//! What goes to a model and what comes back.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Message;

/// A conversation to continue. A plain string converts to a request with one user message.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The tools that the model may ask for.
    pub tools: Vec<ToolDefinition>,
    /// The JSON Schema that the reply's text should follow.
    pub schema: Option<Value>,
    /// The longest reply. If it is unset, the provider chooses.
    pub max_tokens: Option<u32>,
    /// The sampling temperature. If it is unset, the provider chooses.
    pub temperature: Option<f64>,
}

/// A tool, as the model is told of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolDefinition {
    /// What the model calls it by.
    pub name: String,
    /// What it does and when to use it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// A model's answer to one [`Request`].
#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    /// Text, tool calls or both.
    pub message: Message,
    /// What it took, if the provider says.
    pub usage: Option<Usage>,
    /// Why the model stopped.
    pub finish: Finish,
}

/// The tokens of one call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Tokens written, reasoning included.
    pub output_tokens: u64,
}

/// Why a model stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// It had said all, or wants a tool's result.
    Complete,
    /// It reached the token limit in mid-reply.
    Length,
    /// The provider's content filter stopped it.
    Filtered,
}

impl Request {
    /// An empty conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds instructions.
    pub fn system(self, text: impl Into<String>) -> Self {
        self.messages([Message::system(text)])
    }

    /// Adds a user message.
    pub fn user(self, text: impl Into<String>) -> Self {
        self.messages([Message::user(text)])
    }

    /// Adds messages.
    pub fn messages(mut self, messages: impl IntoIterator<Item = Message>) -> Self {
        self.messages.extend(messages);
        self
    }

    /// Offers tools.
    pub fn tools(mut self, tools: impl IntoIterator<Item = ToolDefinition>) -> Self {
        self.tools.extend(tools);
        self
    }

    /// Limits the reply's length. A reply that reaches the limit is an error.
    pub fn max_tokens(self, limit: u32) -> Self {
        Self { max_tokens: Some(limit), ..self }
    }

    /// Sets the sampling temperature.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    /// The text of every message, one a line: what a script or a test looks for words in.
    pub fn text(&self) -> String {
        self.messages.iter().map(Message::text).collect::<Vec<_>>().join("\n")
    }
}

impl From<&str> for Request {
    fn from(text: &str) -> Self {
        Self::new().user(text)
    }
}

impl From<String> for Request {
    fn from(text: String) -> Self {
        Self::new().user(text)
    }
}

impl Reply {
    /// A complete reply whose usage is unknown.
    pub fn new(message: Message) -> Self {
        Self { message, usage: None, finish: Finish::Complete }
    }
}
