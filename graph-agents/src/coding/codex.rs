//! Codex, through `codex exec`.

use std::{io, path::PathBuf};

use schemars::{
    Schema,
    transform::{RecursiveTransform, Transform},
};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{
    AgentError, CodingAgent, OnProgress, Progress, Sandbox, Spent, Turn, codex_refusals,
    launcher::{failure, items, launch, resumable, silent_end, string},
};
use crate::command::Command;

/// OpenAI's Codex, with the user's own login and settings. It reports tokens, but no cost.
#[derive(Clone)]
pub struct Codex(Command);

impl Default for Codex {
    /// The `codex` on `PATH`.
    fn default() -> Self {
        Self::new(Command::new("codex"))
    }
}

impl Codex {
    /// Starts the program as `command`, which may bring its own environment and arguments.
    pub fn new(command: Command) -> Self {
        Self(command)
    }

    fn command(&self, turn: &Turn, schema: Option<&NamedTempFile>) -> Result<Command, AgentError> {
        // A resumed conversation does not remember its sandbox.
        let sandbox = match turn.sandbox {
            Sandbox::ReadOnly => "read-only",
            Sandbox::Edit => "workspace-write",
            Sandbox::Unrestricted => "danger-full-access",
        };
        Ok((self.0.clone())
            .args(["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox])
            .args(turn.model.iter().map(|model| format!("--model={model}")))
            .args(schema.iter().flat_map(|file| ["--output-schema".as_ref(), file.path()]))
            .args(resumable(turn)?.iter().flat_map(|id| ["resume", id]))
            .arg("-")
            .stdin(turn.prompt.as_str()))
    }

    /// Where the program keeps its conversations.
    fn sessions(&self) -> Option<PathBuf> {
        let variables = self.0.environment();
        let folder = |name: &str| variables.get(std::ffi::OsStr::new(name)).map(PathBuf::from);
        Some(
            folder("CODEX_HOME").or_else(|| Some(folder("HOME")?.join(".codex")))?.join("sessions"),
        )
    }
}

#[async_trait::async_trait]
impl CodingAgent for Codex {
    fn name(&self) -> &str {
        "codex"
    }

    async fn turn(&self, turn: &Turn, on_progress: OnProgress<'_>) -> Result<String, AgentError> {
        let schema = (turn.schema.as_ref().map(schema_file).transpose())
            .map_err(|error| AgentError::Failed(format!("cannot write the schema: {error}")))?;
        let (mut id, mut answer, mut end) = (String::new(), String::new(), None);
        // An `error` event alone is no failure: the program may still get through.
        let on_event = |event: &Value| match (string(&event["type"]), &event["item"]) {
            ("thread.started", _) => {
                id = string(&event["thread_id"]).to_owned();
                on_progress(Progress::Started(id.clone()));
            }
            ("item.started", item) => {
                describe(item).for_each(|text| on_progress(Progress::Working(text)))
            }
            ("item.completed", item) if item["type"] == "agent_message" => {
                answer = string(&item["text"]).to_owned();
            }
            ("turn.completed", _) => {
                let count = |field: &str| event["usage"][field].as_u64().unwrap_or(0);
                let (input_tokens, output_tokens) = (count("input_tokens"), count("output_tokens"));
                on_progress(Progress::Spent(Spent {
                    input_tokens,
                    output_tokens,
                    microdollars: None,
                }));
                end = Some(Ok(()));
            }
            ("turn.failed", _) => end = Some(Err(string(&event["error"]["message"]).to_owned())),
            _ => {}
        };
        let output = launch(self.command(turn, schema.as_ref())?, turn, on_event).await?;

        if let (None, Some(id)) = (&end, &turn.conversation)
            && output.stderr.contains("no rollout found")
        {
            return Err(AgentError::Lost(id.clone()));
        }
        end.unwrap_or_else(|| Err(silent_end(&output)))
            .map_err(|reason| AgentError::Failed(failure(self.name(), &self.0, &reason)))?;
        match codex_refusals::find(output.stderr, self.sessions(), id).await {
            Ok(Some(refusal)) => Err(AgentError::Denied(refusal)),
            Ok(None) => Ok(answer),
            Err(error) => {
                Err(AgentError::Failed(format!("cannot read codex's transcript: {error}")))
            }
        }
    }
}

fn describe(item: &Value) -> impl Iterator<Item = String> {
    let edits = items(&item["changes"]).map(|change| format!("Edit {}", string(&change["path"])));
    edits.chain(item["command"].as_str().map(str::to_owned))
}

/// The schema is sent in OpenAI's strict mode, which wants every object closed and every field
/// required, and has no `oneOf`. An `Option` field can still be null.
fn schema_file(schema: &Value) -> io::Result<NamedTempFile> {
    let mut schema = Schema::try_from(schema.clone())?;
    let strict = |schema: &mut Schema| {
        if let Some(fields) = schema.get("properties").and_then(Value::as_object) {
            schema.insert("required".into(), json!(fields.keys().collect::<Vec<_>>()));
            schema.insert("additionalProperties".into(), json!(false));
        }
        if let Some(choices) = schema.remove("oneOf") {
            schema.insert("anyOf".into(), choices);
        }
    };
    RecursiveTransform(strict).transform(&mut schema);
    let file = NamedTempFile::new()?;
    std::fs::write(&file, schema.as_value().to_string())?;
    Ok(file)
}
