//! The research agent.

mod model;
mod offline;
mod review;
mod search;

use graph_console::testing::Cli;
use serde_json::Value;

use crate::support::write;

const BINARY: &str = env!("CARGO_BIN_EXE_research");
const TOPIC: &str = "What causes tides?";
const ANSWER: &str = "The pull of the moon causes the tides.";

fn add_notes(cli: &Cli) {
    write(cli, "sea/tides.md", format!("# Tides\n\n{ANSWER}\n"));
    write(cli, "sea/salt.txt", "Rivers carry salt to the ocean.");
    write(cli, "volcanoes.html", "<h1>Volcanoes</h1><p>Magma rises until it erupts.");
}

/// The program, in a folder with a few notes.
fn research() -> Cli {
    let cli = Cli::new(BINARY);
    add_notes(&cli);
    cli
}

fn run(cli: &Cli, topic: &str) -> Value {
    cli.json(&["run", topic, "--thread", "t"])
}

fn draft(thread: &Value) -> &str {
    thread["state"]["draft"].as_str().unwrap()
}

fn list<'a>(thread: &'a Value, field: &str) -> Vec<&'a str> {
    thread["state"][field].as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}

fn score_and_attempts(thread: &Value) -> (u64, u64) {
    let number = |field: &str| thread["state"][field].as_u64().unwrap();
    (number("score"), number("attempts"))
}
