//! Claude Code, through `claude -p`.

use serde_json::Value;

use super::{
    AgentError, CodingAgent, OnProgress, Progress, Sandbox, Spent, Turn,
    launcher::{failure, items, launch, resumable, silent_end, string},
};
use crate::command::Command;

/// The tools that can change a file.
const WRITING_TOOLS: [&str; 5] = ["Edit", "MultiEdit", "NotebookEdit", "Write", "Bash"];

/// Anthropic's Claude Code, with the user's own login and settings.
///
/// The settings, hooks and MCP servers of the folder are not loaded, since they would run the
/// folder's code outside the [`Sandbox`].
#[derive(Clone)]
pub struct ClaudeCode(Command);

impl Default for ClaudeCode {
    /// The `claude` on `PATH`.
    fn default() -> Self {
        Self::new(Command::new("claude"))
    }
}

impl ClaudeCode {
    /// Starts the program as `command`, which may bring its own environment and arguments.
    pub fn new(command: Command) -> Self {
        Self(command)
    }

    fn command(&self, turn: &Turn) -> Result<Command, AgentError> {
        let permissions: &[&str] = match turn.sandbox {
            Sandbox::ReadOnly => &["--permission-mode=dontAsk", "--tools=Read,Grep,Glob"],
            Sandbox::Edit => {
                &["--permission-mode=acceptEdits", "--tools=Read,Grep,Glob,Edit,Write"]
            }
            // Not `bypassPermissions`, which refuses to run as root, as one does in a container.
            Sandbox::Unrestricted => &[
                "--permission-mode=acceptEdits",
                "--allowedTools=Bash,Read,Edit,Write,WebFetch,WebSearch",
            ],
        };
        // A message that starts with a slash would be a command, such as /clear.
        let heading = if turn.prompt.trim_start().starts_with('/') { "Task:\n" } else { "" };
        Ok((self.0.clone())
            .args(["-p", "--output-format=stream-json", "--verbose"])
            .args(["--setting-sources=user", "--strict-mcp-config"])
            // The folder's instructions are left out along with its settings.
            .arg("--append-system-prompt=If the working folder has a CLAUDE.md, read it first.")
            // Otherwise `@/any/file` in the prompt, such as in a test's output, sends that file.
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .args(permissions)
            .args(turn.model.iter().map(|model| format!("--model={model}")))
            .args(turn.schema.iter().map(|schema| format!("--json-schema={schema}")))
            .args(resumable(turn)?.map(|id| format!("--resume={id}")))
            .stdin(format!("{heading}{}", turn.prompt)))
    }

    fn api_error(&self, result: &Value, turn: &Turn) -> AgentError {
        let reasons = items(&result["errors"]).chain([&result["result"]]);
        let reason = reasons.filter_map(Value::as_str).collect::<Vec<_>>().join("; ");
        let message = failure(self.name(), &self.0, &reason);
        match (&turn.conversation, result["api_error_status"].as_u64()) {
            (Some(id), _) if reason.starts_with("No conversation found") => {
                AgentError::Lost(id.clone())
            }
            (_, Some(status @ 400..500)) if status != 429 => AgentError::Unusable(message),
            _ => AgentError::Failed(message),
        }
    }
}

#[async_trait::async_trait]
impl CodingAgent for ClaudeCode {
    fn name(&self) -> &str {
        "claude"
    }

    async fn turn(&self, turn: &Turn, on_progress: OnProgress<'_>) -> Result<String, AgentError> {
        let (mut result, mut denied) = (None, None);
        let on_event = |event: &Value| match string(&event["type"]) {
            "system" if event["subtype"] == "init" => {
                on_progress(Progress::Started(string(&event["session_id"]).to_owned()));
            }
            "assistant" => {
                let calls =
                    items(&event["message"]["content"]).filter(|block| block["type"] == "tool_use");
                for (tool, input) in calls.map(|call| (string(&call["name"]), &call["input"])) {
                    on_progress(Progress::Working(describe(tool, input)));
                    // A tool that was never offered is not listed among the denials.
                    if turn.sandbox == Sandbox::ReadOnly && WRITING_TOOLS.contains(&tool) {
                        denied.get_or_insert(describe(tool, input));
                    }
                }
            }
            "result" => {
                on_progress(Progress::Spent(spent(event)));
                result = Some(event.clone());
            }
            _ => {}
        };
        let output = launch(self.command(turn)?, turn, on_event).await?;

        let Some(result) = result else {
            return Err(AgentError::Failed(failure(self.name(), &self.0, &silent_end(&output))));
        };
        // A failed request has the subtype "success" too.
        if result["is_error"] == true || result["subtype"] != "success" {
            return Err(self.api_error(&result, turn));
        }
        if let Some(edit) = denied.or_else(|| denied_edit(&result)) {
            return Err(AgentError::Denied(edit));
        }
        match (&turn.schema, &result["structured_output"]) {
            (None, _) => Ok(string(&result["result"]).to_owned()),
            (Some(_), Value::Null) => Err(AgentError::NoAnswer),
            (Some(_), answer) => Ok(answer.to_string()),
        }
    }
}

fn describe(tool: &str, input: &Value) -> String {
    let subject =
        ["file_path", "command", "pattern"].iter().find_map(|field| input[field].as_str());
    subject.map_or(tool.to_owned(), |subject| format!("{tool} {subject}"))
}

fn denied_edit(result: &Value) -> Option<String> {
    items(&result["permission_denials"])
        .map(|denial| (string(&denial["tool_name"]), &denial["tool_input"]))
        .find(|(tool, _)| WRITING_TOOLS.contains(tool))
        .map(|(tool, input)| describe(tool, input))
}

/// Unlike `usage`, `modelUsage` covers the whole conversation, as the cost does.
fn spent(result: &Value) -> Spent {
    let sum = |field: &str| -> u64 {
        let models =
            result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
        models.filter_map(|usage| usage[field].as_u64()).sum()
    };
    Spent {
        input_tokens: sum("inputTokens")
            + sum("cacheReadInputTokens")
            + sum("cacheCreationInputTokens"),
        output_tokens: sum("outputTokens"),
        microdollars: result["total_cost_usd"]
            .as_f64()
            .map(|dollars| (dollars * 1e6).round() as u64),
    }
}
