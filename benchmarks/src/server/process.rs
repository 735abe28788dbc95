//! Starting the measured program, and talking to it.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use reqwest::{Client, RequestBuilder};
use serde_json::Value;

use super::{program, rows};
use crate::contest::peak_mib_of;

const TOKEN: &str = "benchmark";
const PATIENCE: Duration = Duration::from_secs(300);

/// It runs in the store's folder, so that the files that it writes go with that.
fn program(store: &Path) -> anyhow::Result<Command> {
    let mut program = Command::new(std::env::current_exe()?);
    program.arg("--json").current_dir(store).stdin(Stdio::null());
    program.env(program::VARIABLE, "1").env("GRAPH_STORE", store).env("GRAPH_TOKEN", TOKEN);
    program.env_remove("GRAPH_NOTIFY");
    Ok(program)
}

/// Runs a command to its end, and gives the object that it prints.
pub(super) fn command(store: &Path, line: &str) -> anyhow::Result<Value> {
    let output = program(store)?.args(line.split(' ')).output()?;
    ensure!(output.status.success(), "`{line}`: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Dropping it kills the process.
pub(super) struct Server {
    process: Child,
    url: String,
    client: Client,
}

impl Server {
    pub(super) fn start(store: &Path, flags: &[&str]) -> anyhow::Result<Self> {
        #[allow(deprecated, reason = "nothing here speaks TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build()?;
        let mut serve = program(store)?;
        let process =
            serve.args(["serve", "--port", "0"]).args(flags).stdout(Stdio::piped()).spawn()?;
        let mut server = Self { process, url: String::new(), client };
        let mut line = String::new();
        BufReader::new(server.process.stdout.as_mut().context("it is piped")?)
            .read_line(&mut line)?;
        let said: Value = serde_json::from_str(&line).context("the server did not start")?;
        server.url = said["url"].as_str().context("the server did not start")?.to_owned();
        Ok(server)
    }

    pub(super) async fn get(&self, path: &str) -> anyhow::Result<Value> {
        send(self.client.get(format!("{}api/{path}", self.url))).await
    }

    pub(super) async fn post(&self, path: &str, body: Value) -> anyhow::Result<Value> {
        send(self.client.post(format!("{}api/{path}", self.url)).json(&body)).await
    }

    /// Returns when no thread has work to do.
    pub(super) async fn until_idle(&self) -> anyhow::Result<()> {
        let start = Instant::now();
        while rows(&self.get("threads?status=running&limit=1").await?) > 0 {
            ensure!(start.elapsed() < PATIENCE, "some threads never stopped");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(())
    }

    pub(super) fn peak_mib(&self) -> anyhow::Result<f64> {
        peak_mib_of(self.process.id())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

async fn send(request: RequestBuilder) -> anyhow::Result<Value> {
    let response = request.bearer_auth(TOKEN).send().await?;
    ensure!(response.status().is_success(), "{}", response.text().await?);
    Ok(response.json().await?)
}
