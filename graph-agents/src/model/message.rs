//! A conversation's messages, in a form that belongs to no provider and can be kept in state.

use std::fmt;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One turn of a conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// What `#[reducer(upsert)]` knows the message by. It is random unless you set it, and is
    /// never sent to the model.
    pub id: String,
    /// Who speaks.
    pub role: Role,
    /// What is said, in order.
    pub parts: Vec<Part>,
}

/// Who a [`Message`] is from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The program's instructions.
    System,
    /// The person, or the program in their place.
    User,
    /// The model.
    Assistant,
    /// A tool that the model called.
    Tool,
}

/// A piece of a [`Message`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Part {
    /// Plain text.
    Text(String),
    /// A picture for the model to look at.
    Image(Image),
    /// The model asks for a tool to be run.
    ToolCall(ToolCall),
    /// What a tool gave.
    ToolResult(ToolResult),
    /// Something that the provider wants back unchanged, such as signed reasoning.
    Opaque(Value),
}

/// A picture, held in the message itself.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// The file's bytes in standard Base64.
    pub base64: String,
}

/// A model's request to run a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Ties the result to this call. Some providers repeat ids from one reply to the next.
    pub id: String,
    /// The tool's name, as the model wrote it.
    pub name: String,
    /// The arguments, unchecked. Text that is not JSON may arrive as a JSON string.
    pub arguments: Value,
}

/// The answer to a [`ToolCall`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// The call's id.
    pub call_id: String,
    /// The tool's name, which some providers go by instead.
    pub name: String,
    /// The output, or the error, for the model to read.
    pub content: String,
}

impl Message {
    /// A message with a new id.
    pub fn new(role: Role, parts: impl IntoIterator<Item = Part>) -> Self {
        Self {
            id: format!("{:032x}", fastrand::u128(..)),
            role,
            parts: parts.into_iter().collect(),
        }
    }

    /// Instructions for the model.
    pub fn system(text: impl Into<String>) -> Self {
        Self::new(Role::System, [Part::Text(text.into())])
    }

    /// What the person says.
    pub fn user(text: impl Into<String>) -> Self {
        Self::new(Role::User, [Part::Text(text.into())])
    }

    /// What the model said.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::new(Role::Assistant, [Part::Text(text.into())])
    }

    /// The answer to `call`.
    pub fn tool_result(call: &ToolCall, content: impl Into<String>) -> Self {
        let result = ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: content.into(),
        };
        Self::new(Role::Tool, [Part::ToolResult(result)])
    }

    /// Sets the id. Under `upsert`, the message then replaces the one that has this id.
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: id.into(), ..self }
    }

    /// Adds a picture, from the bytes of a file of that media type, such as `image/png`.
    pub fn with_image(mut self, media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        self.parts.push(Part::Image(Image {
            media_type: media_type.into(),
            base64: STANDARD.encode(bytes),
        }));
        self
    }

    /// All the text, with that of tool results.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) | Part::ToolResult(ToolResult { content: text, .. }) => {
                Some(text.as_str())
            }
            _ => None,
        });
        texts.collect()
    }

    /// The tools that this message asks for.
    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::ToolCall(call) = part { Some(call) } else { None })
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}, {} characters of Base64)", self.media_type, self.base64.len())
    }
}
