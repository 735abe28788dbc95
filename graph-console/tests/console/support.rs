//! Starting the fixture, and waiting for it.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    process::{Child, Command, Output, Stdio},
    time::{Duration, Instant},
};

use graph_console::testing::Cli;
use reqwest::{Client, Method, RequestBuilder};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn desk() -> Cli {
    Cli::new(env!("CARGO_BIN_EXE_console-fixture"))
}

/// How often the nodes have logged `line`.
pub(crate) fn logged(cli: &Cli, line: &str) -> usize {
    let log = fs::read_to_string(cli.path().join("log")).unwrap_or_default();
    log.lines().filter(|logged| *logged == line).count()
}

pub(crate) fn create(cli: &Cli, file: &str) {
    fs::write(cli.path().join(file), "").unwrap();
}

#[track_caller]
pub(crate) fn wait_for(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

pub(crate) fn object(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{error} in {output:?}"))
}

/// A process that ends with the test at the latest.
pub(crate) struct Process(pub(crate) Child);

impl Process {
    pub(crate) fn start(mut command: Command) -> Self {
        Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// A run that has reached `write`, and stays there until the file `gate` exists.
    pub(crate) fn gated(cli: &Cli, thread: &str) -> Self {
        let run = Self::start(cli.command(&[
            "run",
            "x",
            "--thread",
            thread,
            "--set",
            "gated=true",
            "--json",
        ]));
        wait_for("the run to reach its gate", || logged(cli, &format!("write {thread}")) == 1);
        run
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Reads standard error up to the first line with `text`.
    pub(crate) fn hear(&mut self, text: &str) {
        let mut lines = BufReader::with_capacity(1, self.0.stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains(text)), "it never said {text:?}");
    }

    pub(crate) fn finish(&mut self) -> Output {
        fn rest(pipe: Option<impl Read>) -> Vec<u8> {
            let mut bytes = Vec::new();
            pipe.map(|mut pipe| pipe.read_to_end(&mut bytes)).transpose().unwrap();
            bytes
        }
        wait_for("the process to end", || self.0.try_wait().unwrap().is_some());
        Output {
            status: self.0.wait().unwrap(),
            stdout: rest(self.0.stdout.take()),
            stderr: rest(self.0.stderr.take()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) struct Server {
    pub(crate) process: Process,
    pub(crate) url: String,
    pub(crate) token: String,
    client: Client,
}

impl Server {
    pub(crate) fn start(cli: &Cli, flags: &[&str]) -> Self {
        let mut process =
            Process::start(cli.command(&[&["serve", "--port", "0", "--json"], flags].concat()));
        let mut line = String::new();
        BufReader::new(process.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let said: Value =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("{:?}", process.finish()));
        let text = |key: &str| said[key].as_str().unwrap_or_default().to_owned();
        #[allow(deprecated, reason = "nothing here speaks TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client =
            Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
        Self { process, url: text("url"), token: text("token"), client }
    }

    /// A request to `/api/PATH` that has no token.
    pub(crate) fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        let url = match path.strip_prefix('/') {
            Some(whole) => format!("{}{whole}", self.url),
            None => format!("{}api/{path}", self.url),
        };
        self.client.request(method, url)
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(&self.token)
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        let (status, body) = send(self.request(Method::GET, path)).await;
        assert_eq!(status, 200, "{path}: {body}");
        body
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        send(self.request(Method::POST, path).json(&body)).await
    }

    pub(crate) async fn invoke(&self, thread: &str, update: Value) {
        let (status, body) =
            self.post(&format!("threads/{thread}/invoke"), json!({ "update": update })).await;
        assert_eq!(status, 202, "{body}");
    }

    /// Asks for `path` until the reply is as wanted.
    pub(crate) async fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let started = Instant::now();
        loop {
            let body = self.get(path).await;
            if holds(&body) {
                return body;
            }
            assert!(started.elapsed() < PATIENCE, "{path} stays at {body}");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub(crate) async fn reaches(&self, thread: &str, status: &str) -> Value {
        self.until(&format!("threads/{thread}"), |view| view["status"] == status).await
    }
}

pub(crate) async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

/// The ids in a page of threads.
pub(crate) fn ids(page: &Value) -> Vec<&str> {
    page["threads"].as_array().unwrap().iter().map(|row| row["thread"].as_str().unwrap()).collect()
}
