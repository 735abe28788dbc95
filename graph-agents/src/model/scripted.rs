//! A model that says what a test tells it to.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Finish, Message, Model, OnToken, Part, Reply, Request, Role, ToolCall, Usage};
use crate::ServiceError;

/// One line of a script. A string converts to a text reply, and a JSON value to its text.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Scripted {
    /// A complete reply.
    Text(String),
    /// A reply that stops at the token limit.
    CutOff(String),
    /// A reply that asks for these tools, each a name and its arguments.
    ToolCalls(Vec<(String, Value)>),
    /// An HTTP error.
    Error {
        /// Such as 429.
        status: u16,
        /// The `Retry-After` header.
        retry_after: Option<Duration>,
        /// What the provider says.
        message: String,
    },
    /// No reply, ever: for tests of timeouts, cancellation and kills.
    Hang,
}

impl Scripted {
    /// A typed reply.
    pub fn json(value: impl Serialize) -> Self {
        json!(value).into()
    }

    /// A reply that asks for one tool.
    pub fn tool_call(name: impl Into<String>, arguments: Value) -> Self {
        Self::ToolCalls(vec![(name.into(), arguments)])
    }

    /// An HTTP error that, if it may be retried, may be retried at once.
    pub fn error(status: u16, message: impl Into<String>) -> Self {
        Self::Error { status, retry_after: Some(Duration::ZERO), message: message.into() }
    }
}

impl From<&str> for Scripted {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Scripted {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Value> for Scripted {
    fn from(value: Value) -> Self {
        Self::Text(value.to_string())
    }
}

/// A [`Model`] for tests. It counts each word as a token.
///
/// Clones share the script, so keep one to look at the [`requests`](Self::requests) afterwards.
#[derive(Clone)]
pub struct ScriptedModel(Arc<Mutex<Script>>);

struct Script {
    next: Box<dyn FnMut(&Request) -> Scripted + Send>,
    requests: Vec<Request>,
}

impl ScriptedModel {
    /// Gives these replies in order. A request past the last one is a permanent error.
    pub fn new(replies: impl IntoIterator<Item = impl Into<Scripted>>) -> Self {
        let mut replies = replies.into_iter().map(Into::into).collect::<Vec<_>>().into_iter();
        Self::from_fn(move |_| {
            replies.next().unwrap_or_else(|| Scripted::error(400, "the script has no more replies"))
        })
    }

    /// Chooses each reply from its request, which suits nodes that run at once.
    pub fn from_fn(reply: impl FnMut(&Request) -> Scripted + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Script { next: Box::new(reply), requests: Vec::new() })))
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.script().requests.clone()
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next line, and the number of the request.
    fn advance(&self, request: &Request) -> (Scripted, usize) {
        let mut script = self.script();
        script.requests.push(request.clone());
        ((script.next)(request), script.requests.len())
    }
}

#[async_trait::async_trait]
impl Model for ScriptedModel {
    async fn complete(
        &self,
        request: &Request,
        on_token: OnToken<'_>,
    ) -> Result<Reply, ServiceError> {
        let (line, number) = self.advance(request);
        let (message, finish) = match line {
            Scripted::Text(text) => (Message::assistant(text), Finish::Complete),
            Scripted::CutOff(text) => (Message::assistant(text), Finish::Length),
            Scripted::ToolCalls(calls) => {
                let calls = calls.into_iter().enumerate().map(|(index, (name, arguments))| {
                    Part::ToolCall(ToolCall {
                        id: format!("call_{number}_{index}"),
                        name,
                        arguments,
                    })
                });
                (Message::new(Role::Assistant, calls), Finish::Complete)
            }
            Scripted::Error { status, retry_after, message } => {
                return Err(ServiceError::http(status, retry_after, message));
            }
            Scripted::Hang => std::future::pending().await,
        };
        let text = message.text();
        text.split_inclusive(' ').for_each(on_token);
        let words = |text: &str| text.split_whitespace().count() as u64;
        let usage = Usage { input_tokens: words(&request.text()), output_tokens: words(&text) };
        Ok(Reply { message, usage: Some(usage), finish })
    }
}
