//! A database of a test's own, and the processes that work on it.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use graph_console::testing::Cli;

use super::relay::Relay;
use crate::support::{Process, Server, desk};

pub(super) fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/scale-out"))
}

/// Runs a command that may call the functions of `.ci/lib/`, and gives what it prints.
pub(super) fn shell(command: &str) -> String {
    let script =
        format!("for lib in tools postgres temporal; do source $0/$lib.sh; done; {command}");
    let library = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/lib");
    let output = Command::new("bash").args(["-c", &script, library]).output().unwrap();
    assert!(output.status.success(), "{command}: {output:?}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// The same, while other futures of the test go on.
pub(super) async fn shell_aside(command: &'static str) {
    tokio::task::spawn_blocking(|| shell(command)).await.unwrap();
}

pub(super) struct Cluster {
    /// Its commands go by way of `relay`, and through Temporal.
    pub(super) cli: Cli,
    pub(super) relay: Relay,
    /// The database, without the relay.
    pub(super) url: String,
}

impl Cluster {
    /// For the fixture as these variables set it up.
    pub(super) fn new(variables: &[(&str, &str)]) -> Self {
        let temporal = setting("TEMPORAL_SERVER");
        let url = shell(&format!("postgres_database test_{}", fastrand::u64(..)));
        let relay = Relay::to(&url);
        let cli = desk().env("GRAPH_STORE", &relay.url).env("GRAPH_TEMPORAL", temporal);
        let cli = variables.iter().fold(cli, |cli, (name, value)| cli.env(name, value));
        Self { cli, relay, url }
    }

    pub(super) fn of_batches() -> Self {
        Self::new(&[("ONLY_BATCH", "1")])
    }

    pub(super) fn server(&self) -> Server {
        Server::start(&self.cli, &[])
    }

    /// Starts the workers together, and waits until each is ready.
    pub(super) fn workers(&self, count: usize, flags: &[&str]) -> Vec<Process> {
        let mut workers: Vec<_> = (0..count).map(|_| self.launch_worker(flags)).collect();
        for worker in &mut workers {
            let mut line = String::new();
            BufReader::new(worker.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
            assert!(line.contains("is working"), "{line}{}", self.complaints());
        }
        workers
    }

    fn launch_worker(&self, flags: &[&str]) -> Process {
        let log =
            fs::File::options().create(true).append(true).open(self.cli.path().join("stderr"));
        let mut command = self.cli.command(&[&["worker"], flags].concat());
        Process(command.stdout(Stdio::piped()).stderr(log.unwrap()).spawn().unwrap())
    }

    /// What all the workers have printed to standard error.
    pub(super) fn complaints(&self) -> String {
        fs::read_to_string(self.cli.path().join("stderr")).unwrap_or_default()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the workers said:\n{}", self.complaints());
        }
    }
}
