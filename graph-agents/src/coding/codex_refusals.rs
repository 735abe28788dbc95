//! Finding the edits that Codex's sandbox has refused.
//!
//! Its events say nothing of them, and it exits with 0. They show only in what its tools told the
//! model, which is in its transcript.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::launcher::string;

const REJECTED_PATCH: &str = "patch rejected: ";
/// What a refused write is called on Linux and on macOS.
const REFUSED: [&str; 2] = ["read-only file system", "operation not permitted"];
/// Who complains when an edit is refused. A compiler that cannot write its cache is not editing.
const EDITORS: [&str; 14] = [
    "sh",
    "bash",
    "zsh",
    "cp",
    "ln",
    "mkdir",
    "mv",
    "patch",
    "rm",
    "sed",
    "tee",
    "touch",
    "OSError",
    "PermissionError",
];

/// The first refusal in the last turn of conversation `id`.
pub(super) async fn find(
    stderr: String,
    sessions: Option<PathBuf>,
    id: String,
) -> io::Result<Option<String>> {
    if let Some(start) = stderr.find(REJECTED_PATCH) {
        return Ok(stderr[start..].lines().next().map(str::to_owned));
    }
    let search =
        move || match sessions.and_then(|folder| transcript(&folder, &format!("{id}.jsonl"))) {
            Some(path) => in_last_turn(&path),
            None => Ok(None),
        };
    tokio::task::spawn_blocking(search).await?
}

/// Transcripts are filed by date, so the search starts with the last name.
fn transcript(folder: &Path, suffix: &str) -> Option<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter().rev().find_map(|path| match path.to_string_lossy().ends_with(suffix) {
        true => Some(path),
        false => transcript(&path, suffix),
    })
}

fn in_last_turn(transcript: &Path) -> io::Result<Option<String>> {
    let mut refusal = None;
    for line in BufReader::new(File::open(transcript)?).split(b'\n') {
        // A kill can leave half a line.
        let Ok(record) = serde_json::from_slice::<Value>(&line?) else { continue };
        match string(&record["payload"]["type"]) {
            "task_started" => refusal = None,
            "function_call_output" | "custom_tool_call_output" => {
                refusal = refusal.or_else(|| in_output(&record["payload"]["output"]));
            }
            _ => {}
        }
    }
    Ok(refusal)
}

/// An output is text, a list of parts, or either of them as JSON in a string.
fn in_output(output: &Value) -> Option<String> {
    match output {
        Value::String(text) => match serde_json::from_str(text) {
            Ok(nested @ Value::Object(_)) => in_output(&nested),
            _ => text.lines().find(|line| is_refusal(line)).map(str::to_owned),
        },
        Value::Array(parts) => parts.iter().find_map(in_output),
        Value::Object(fields) => fields.values().find_map(in_output),
        _ => None,
    }
}

fn is_refusal(line: &str) -> bool {
    let speaker =
        line.split(':').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let refused = REFUSED.iter().any(|words| line.to_lowercase().contains(words));
    // A shell's own scratch file is no edit.
    let is_scratch = line.contains("temp file for here");
    // `bwrap` is the sandbox itself. When it cannot start, no command runs at all.
    line.starts_with(REJECTED_PATCH)
        || line.starts_with("bwrap: ")
        || (refused && !is_scratch && EDITORS.contains(&speaker))
}

#[cfg(test)]
mod tests {
    use super::is_refusal;

    #[test]
    fn only_a_refused_edit_or_a_broken_sandbox_counts() {
        for (line, counts) in [
            ("bwrap: No permissions to create a new namespace", true),
            ("/bin/bash: line 1: a.txt: Read-only file system", true),
            ("/usr/bin/bwrap", false),
            ("bwrap", false),
            ("zsh:1: can't create temp file for here document: operation not permitted", false),
            ("bash: cannot create temp file for here-document: Read-only file system", false),
        ] {
            assert_eq!(is_refusal(line), counts, "{line}");
        }
    }
}
