//! Running a program as its users do, for its end-to-end tests.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

/// A program in a temporary folder, with a store of its own and no terminal.
///
/// Its methods panic, showing what the program printed, when it does not exit as they expect.
#[derive(Debug)]
pub struct Cli {
    program: PathBuf,
    folder: TempDir,
    store: TempDir,
    env: Vec<(OsString, OsString)>,
}

impl Cli {
    /// For the binary at `program`, such as `env!("CARGO_BIN_EXE_research")`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        let folder = || TempDir::new().expect("a temporary folder can be made");
        Self { program: program.into(), folder: folder(), store: folder(), env: Vec::new() }
    }

    /// Sets a variable for every command.
    #[must_use]
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    /// The folder that commands run in. It starts empty.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The store's folder, which is outside [`path`](Self::path).
    pub fn store(&self) -> &Path {
        self.store.path()
    }

    /// The command, for a test to start as it likes.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(args).current_dir(self.path()).stdin(Stdio::null());
        command.env("GRAPH_STORE", self.store()).env_remove("GRAPH_TOKEN");
        command.env_remove("GRAPH_NOTIFY").env_remove("GRAPH_TEMPORAL");
        command.envs(self.env.iter().cloned());
        command
    }

    /// The standard output of a command that succeeds.
    #[track_caller]
    pub fn text(&self, args: &[&str]) -> String {
        String::from_utf8_lossy(&self.output(args, true).stdout).into_owned()
    }

    /// The object that a command prints with `--json` when it succeeds.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let text = self.text(&[&["--json"], args].concat());
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error} in:\n{text}"))
    }

    /// The standard error of a command that fails.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> String {
        String::from_utf8_lossy(&self.output(args, false).stderr).into_owned()
    }

    /// The nodes and blocks that a thread has finished, in order.
    #[track_caller]
    pub fn nodes(&self, thread: &str) -> Vec<String> {
        let history = self.json(&["history", thread]);
        let steps = history["steps"].as_array().into_iter().flatten();
        let finished = steps.filter(|step| step["kind"] == "node" || step["kind"] == "block");
        finished.filter_map(|step| step["node"].as_str().map(str::to_owned)).collect()
    }

    #[track_caller]
    fn output(&self, args: &[&str], succeeds: bool) -> Output {
        let output = self.command(args).output().expect("the program starts");
        assert!(
            output.status.success() == succeeds,
            "{args:?} ended with {}\n{}{}",
            output.status,
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        output
    }
}
