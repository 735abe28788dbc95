//! The state of a conversation.

use graph_runtime::prelude::*;

use crate::model::{Message, Part, Role, ToolCall};

/// A conversation, which grows with every turn of its thread.
#[state]
pub struct Chat {
    /// The messages, oldest first. Writing one with a known id replaces it in place.
    #[reducer(upsert)]
    pub messages: Vec<Message>,
}

impl Chat {
    /// The input of a turn in which the person says `text`.
    pub fn user(text: impl Into<String>) -> ChatUpdate {
        Self::update().messages(vec![Message::user(text)])
    }

    /// The model's final words, if they end the conversation.
    pub fn answer(&self) -> Option<String> {
        let last = self.messages.last()?;
        (last.role == Role::Assistant && last.tool_calls().next().is_none()).then(|| last.text())
    }

    /// The tools that the latest message asks for.
    pub(super) fn open_calls(&self) -> Vec<ToolCall> {
        self.messages.last().into_iter().flat_map(Message::tool_calls).cloned().collect()
    }

    /// The messages in a form that providers accept: each call has a result, and each result a
    /// call. A cancelled turn or an edit can leave either one alone.
    pub(super) fn transcript(&self) -> Vec<Message> {
        let mut transcript = Vec::with_capacity(self.messages.len());
        for exchange in self.messages.chunk_by(|_, next| next.role == Role::Tool) {
            let Some((first, results)) = exchange.split_first() else { continue };
            if first.role == Role::Tool {
                continue;
            }
            transcript.push(first.clone());
            let mut results: Vec<_> = results.iter().collect();
            for call in first.tool_calls() {
                let found = results.iter().position(|result| answers(result, call));
                transcript.push(match found {
                    Some(index) => results.remove(index).clone(),
                    None => Message::tool_result(call, "Error: interrupted; it may not have run."),
                });
            }
        }
        transcript
    }
}

fn answers(message: &Message, call: &ToolCall) -> bool {
    matches!(message.parts.first(), Some(Part::ToolResult(result)) if result.call_id == call.id)
}
