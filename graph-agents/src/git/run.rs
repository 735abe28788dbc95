//! Running git.

use std::{io::ErrorKind, path::Path, time::Duration};

use graph_runtime::NodeResult;

use crate::command::Command;

/// Set inside a git hook, where they would point every command at the user's own checkout.
const REDIRECTIONS: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];
/// A lock this old was left by a crash.
const STALE: Duration = Duration::from_secs(10);

/// Makes `command` run in `folder`, and mean that folder's repository.
pub(super) fn within(folder: &Path, command: Command) -> Command {
    REDIRECTIONS.iter().fold(command.folder(folder), Command::env_remove)
}

pub(super) fn git(folder: &Path, args: &[&str]) -> Command {
    // Helpers in the background would be ended with the command, halfway through.
    let settings =
        ["gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false", "core.quotePath=false"];
    within(folder, Command::new("git"))
        .args(settings.iter().flat_map(|setting| ["-c", setting]))
        .args(args)
        .env("GIT_TERMINAL_PROMPT", "0")
}

/// What the command prints, without the last line break.
pub(super) async fn read(command: Command) -> NodeResult<String> {
    Ok(command.run().await?.stdout.trim_end_matches('\n').to_owned())
}

/// Like [`read`], for questions that git answers with "no" by failing.
pub(super) async fn ask(command: Command) -> NodeResult<Option<String>> {
    let output = command.output().await?;
    Ok(output.success().then(|| output.stdout.trim_end_matches('\n').to_owned()))
}

/// Waits for whoever holds the lock file, and removes it if nobody comes.
pub(super) async fn outwait(lock: &Path) -> NodeResult<()> {
    loop {
        match lock.metadata().and_then(|lock| lock.modified()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            modified => match modified?.elapsed().unwrap_or_else(|ahead| ahead.duration()) {
                age if age > STALE => std::fs::remove_file(lock)?,
                _ => tokio::time::sleep(Duration::from_millis(100)).await,
            },
        }
    }
}
