//! What the tests of all examples share.

use std::{
    fs,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use graph_agents::model::{Request, ScriptedModel, ScriptedServer};
use graph_console::testing::Cli;
use serde_json::Value;

/// A program in a folder of its own, with a model server that follows a script.
pub(crate) struct ScriptedProgram {
    pub(crate) cli: Cli,
    pub(crate) server: ScriptedServer,
}

impl ScriptedProgram {
    pub(crate) fn new(binary: &str, model: ScriptedModel) -> Self {
        Self { cli: Cli::new(binary), server: ScriptedServer::start(model).unwrap() }
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        write(&self.cli, name, content);
    }

    pub(crate) fn model_args(&self) -> [&str; 4] {
        ["--model", "scripted", "--base-url", self.server.url()]
    }

    /// The arguments that run the thread `t` with the scripted model.
    pub(crate) fn run_args<'a>(&'a self, args: &[&'a str]) -> Vec<&'a str> {
        [&["run", "--thread", "t"], &self.model_args()[..], args].concat()
    }

    /// Runs the thread `t` with the scripted model, and gives it as JSON.
    pub(crate) fn run(&self, args: &[&str]) -> Value {
        self.cli.json(&self.run_args(args))
    }

    /// The text of each request so far that starts with `task`.
    pub(crate) fn asked(&self, task: &str) -> Vec<String> {
        let requests = self.server.requests();
        requests.iter().map(Request::text).filter(|text| text.starts_with(task)).collect()
    }
}

/// Writes a file into the program's folder, making the folders above it.
pub(crate) fn write(cli: &Cli, name: &str, content: impl AsRef<[u8]>) {
    let path = cli.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Whether any file of the program's store has these bytes.
pub(crate) fn is_stored(cli: &Cli, text: &str) -> bool {
    Command::new("grep").args(["-rqF", text]).arg(cli.store()).status().unwrap().success()
}

pub(crate) fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
