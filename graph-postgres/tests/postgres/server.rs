//! The server that `.ci/postgres` has started, and small things that the tests share.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use graph_postgres::PostgresStore;
use rustix::process::{Pid, Signal, kill_process};
use tokio_postgres::{Client, NoTls};

const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/postgres"))
}

/// Calls a function of `.ci/lib/postgres.sh`.
pub(crate) async fn control(call: &'static str) {
    let library = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/lib/postgres.sh");
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("source \"$0\" && {call}"), library]);
    let status = tokio::task::spawn_blocking(move || bash.status()).await.unwrap();
    assert!(status.unwrap().success(), "{call} failed");
}

/// A connection of the test's own.
pub(crate) async fn client(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// The URL of a new, empty schema.
pub(crate) async fn empty_schema() -> String {
    let (url, schema) = (setting("POSTGRES_URL"), format!("test_{}", fastrand::u64(..)));
    client(&url).await.batch_execute(&format!("CREATE SCHEMA {schema}")).await.unwrap();
    format!("{url}?options=-csearch_path%3D{schema}")
}

pub(crate) async fn connect(url: &str) -> PostgresStore {
    PostgresStore::connect(url).await.unwrap()
}

/// Why connecting fails, in every form in which a program might print it.
pub(crate) async fn refusal(url: &str) -> String {
    let error = PostgresStore::connect(url).await.expect_err(url);
    format!("{error}\n{error:?}")
}

/// `url` with another port of this machine in place of the server's.
pub(crate) fn at_port(url: &str, port: u16) -> String {
    url.replace(&format!(":{}/", setting("POSTGRES_PORT")), &format!(":{port}/"))
}

pub(crate) async fn wait_for(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Another process, which runs a module's `as_a_process` on the store at `STORE_URL`.
///
/// The two take turns: the process calls [`say`], and waits for [`go_on`](Self::go_on).
pub(crate) struct Process(Child, Lines<BufReader<ChildStdout>>);

const SAID: &str = "said: ";

pub(crate) fn say(word: &str) {
    println!("{SAID}{word}");
    std::io::stdin().lines().next();
}

impl Process {
    pub(crate) fn start(module: &str, url: &str) -> Self {
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "--exact", &format!("{module}::as_a_process")])
            .env("STORE_URL", url)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    pub(crate) fn hear(&mut self) -> String {
        let word = self.1.find_map(|line| Some(line.ok()?.split_once(SAID)?.1.to_owned()));
        word.expect("the process has ended")
    }

    pub(crate) fn go_on(&mut self) {
        writeln!(self.0.stdin.as_mut().unwrap()).unwrap();
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
