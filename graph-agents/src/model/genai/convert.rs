//! Between our messages and genai's.

use genai::{
    ModelIden,
    adapter::AdapterKind,
    chat::{
        self, ChatMessage, ChatOptions, ChatRequest, ChatRole, ContentPart, JsonSpec,
        MessageContent, StopReason, StreamEnd, Tool, ToolResponse,
    },
};

use super::claude;
use crate::model::{Finish, Message, Part, Reply, Request, Role, ToolCall, Usage};

pub(super) fn request(request: &Request) -> ChatRequest {
    let mut converted = ChatRequest::new(request.messages.iter().map(message).collect());
    let tools = request.tools.iter().map(|tool| {
        Tool::new(tool.name.clone())
            .with_description(&tool.description)
            .with_schema(tool.parameters.clone())
    });
    converted.tools = (!request.tools.is_empty()).then(|| tools.collect());
    converted
}

pub(super) fn options(request: &Request, model: &ModelIden) -> ChatOptions {
    let mut schema = request.schema.clone();
    if model.adapter_kind == AdapterKind::Anthropic || model.model_name.contains("claude") {
        schema.iter_mut().for_each(claude::loosen);
    }
    ChatOptions {
        max_tokens: request.max_tokens,
        temperature: request.temperature,
        response_format: schema.map(|schema| JsonSpec::new("reply", schema).into()),
        capture_usage: Some(true),
        capture_content: Some(true),
        capture_reasoning_content: Some(true),
        capture_tool_calls: Some(true),
        ..ChatOptions::default()
    }
}

fn message(message: &Message) -> ChatMessage {
    let role = match message.role {
        Role::System => ChatRole::System,
        Role::User => ChatRole::User,
        Role::Assistant => ChatRole::Assistant,
        Role::Tool => ChatRole::Tool,
    };
    let parts: Vec<_> = message.parts.iter().filter_map(part).collect();
    ChatMessage::new(role, MessageContent::from_parts(parts))
}

fn part(part: &Part) -> Option<ContentPart> {
    Some(match part {
        Part::Text(text) => ContentPart::Text(text.clone()),
        Part::Image(image) => {
            ContentPart::from_binary_base64(&image.media_type, image.base64.as_str(), None)
        }
        Part::ToolCall(call) => ContentPart::ToolCall(chat::ToolCall {
            call_id: call.id.clone(),
            fn_name: call.name.clone(),
            fn_arguments: call.arguments.clone(),
            // They travel as the opaque parts before the call.
            thought_signatures: None,
        }),
        Part::ToolResult(result) => ContentPart::ToolResponse(
            ToolResponse::new(&result.call_id, &result.content).with_fn_name(&result.name),
        ),
        // What another client left means nothing to this one.
        Part::Opaque(value) => serde_json::from_value(value.clone()).ok()?,
    })
}

/// `None` if the reply broke off.
pub(super) fn reply(end: StreamEnd, model: &ModelIden) -> Option<Reply> {
    let finish = match &end.captured_stop_reason {
        // genai makes up an end when a body stops short. Only for OpenAI's chat protocol, whose
        // servers do not all give a reason, does it wait for the server's own end marker.
        None if model.adapter_kind != AdapterKind::OpenAI => return None,
        Some(StopReason::Other(reason)) if reason.eq_ignore_ascii_case("error") => return None,
        Some(StopReason::MaxTokens(_)) => Finish::Length,
        Some(StopReason::ContentFilter(_)) => Finish::Filtered,
        _ => Finish::Complete,
    };
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok());
    let usage = end.captured_usage.as_ref().and_then(|usage| {
        let output_tokens = count(usage.completion_tokens).unwrap_or(0);
        Some(Usage { input_tokens: count(usage.prompt_tokens)?, output_tokens })
    });
    // Providers want the reasoning behind a tool call back with its result.
    let content = match &end.captured_content {
        Some(content) if !content.tool_calls().is_empty() => {
            end.into_assistant_message_for_tool_use().map(|message| message.content)
        }
        _ => end.captured_content,
    };
    let parts = content.into_iter().flat_map(MessageContent::into_parts).map(|part| match part {
        ContentPart::Text(text) => Part::Text(text),
        ContentPart::ToolCall(call) => Part::ToolCall(ToolCall {
            id: call.call_id,
            name: call.fn_name,
            arguments: call.fn_arguments,
        }),
        other => Part::Opaque(serde_json::json!(other)),
    });
    Some(Reply { message: Message::new(Role::Assistant, parts), usage, finish })
}
