//! What starting Claude Code and starting Codex have in common.

use std::time::Duration;

use serde_json::Value;

use super::{AgentError, Turn};
use crate::command::{Command, Output};

/// Runs the program in the turn's folder, passing on each JSON line that it prints.
pub(super) async fn launch(
    command: Command,
    turn: &Turn,
    mut on_event: impl FnMut(&Value) + Send,
) -> Result<Output, AgentError> {
    // `Agent` keeps the time.
    let command = command.folder(&turn.folder).timeout(Duration::MAX);
    let output = command.stream(|line| serde_json::from_str(line).iter().for_each(&mut on_event));
    output.await.map_err(|error| AgentError::Unusable(error.to_string()))
}

/// The conversation to continue. Given anything but a UUID, the programs search by name, or start
/// afresh in silence.
pub(super) fn resumable(turn: &Turn) -> Result<Option<&str>, AgentError> {
    let is_uuid = |id: &str| {
        id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
            && id.chars().all(|letter| letter == '-' || letter.is_ascii_hexdigit())
    };
    match turn.conversation.as_deref() {
        Some(id) if !is_uuid(id) => Err(AgentError::Lost(id.to_owned())),
        id => Ok(id),
    }
}

/// The message for a failed turn. It goes into the history, and a provider may quote a key.
pub(super) fn failure(name: &str, command: &Command, reason: &str) -> String {
    format!("{name} failed: {}", command.mask_keys(reason))
}

/// How a program ended that printed no result. Its events are of no use to a reader.
pub(super) fn silent_end(output: &Output) -> String {
    let output = Output { stdout: String::new(), ..output.clone() };
    format!("it gave no result and {}", output.report())
}

pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
