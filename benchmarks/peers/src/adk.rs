//! adk-graph, with its SQLite and memory checkpointers.

use std::{path::PathBuf, process::Command, time::Instant};

use adk_graph::{
    checkpoint::{Checkpointer, MemoryCheckpointer, SqliteCheckpointer},
    child::RunNodeOptions,
    edge::{END, START},
    graph::StateGraph,
    node::{ExecutionConfig, NodeContext, NodeOutput},
    state::{State, StateSchema},
};
use serde_json::{Value, json};

use crate::trial::{SIZE, kib};

fn new_graph() -> StateGraph {
    StateGraph::new(StateSchema::builder().channel("count").list_channel("items").build())
}

fn count_in(cx: &NodeContext) -> usize {
    cx.get("count").and_then(Value::as_u64).unwrap_or(0) as usize
}

async fn time(
    graph: StateGraph,
    store: impl Checkpointer + 'static,
) -> anyhow::Result<(f64, State)> {
    let app = graph.compile()?.with_recursion_limit(2 * SIZE).with_checkpointer(store);
    let config = ExecutionConfig::new("thread").with_recursion_limit(2 * SIZE);
    let start = Instant::now();
    let end = app.invoke(State::new(), config).await?;
    Ok((start.elapsed().as_secs_f64(), end))
}

pub(crate) async fn count(file: PathBuf, wal: bool, grows: bool) -> anyhow::Result<f64> {
    // adk-graph has no setting for it, but SQLite remembers a file's journal mode.
    let prepare = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute(sys.argv[2])";
    let pragma = if wal { "pragma journal_mode = wal" } else { "pragma user_version" };
    let prepared = Command::new("python3").args(["-c", prepare]).arg(&file).arg(pragma).status()?;
    anyhow::ensure!(prepared.success());

    let tick = move |cx: NodeContext| async move {
        let update = NodeOutput::new().with_update("count", json!(count_in(&cx) + 1));
        Ok(if grows { update.with_update("items", json!([kib(count_in(&cx))])) } else { update })
    };
    let next = |state: &State| if state["count"] == SIZE { END } else { "tick" }.to_owned();
    let graph = new_graph().add_node_fn("tick", tick).add_edge(START, "tick");
    let graph = graph.add_conditional_edges("tick", next, [("tick", "tick"), (END, END)]);
    let store = SqliteCheckpointer::new(&format!("sqlite:{}", file.display())).await?;
    let (seconds, end) = time(graph, store).await?;
    anyhow::ensure!(end["count"] == SIZE && (!grows || end["items"][SIZE - 1] == kib(SIZE - 1)));
    Ok(seconds)
}

/// Its way to run a number of tasks known at run time is from inside one node.
pub(crate) async fn fan_out() -> anyhow::Result<f64> {
    let spread = |cx: NodeContext| async move {
        let tasks = (0..SIZE).map(|item| {
            let options = RunNodeOptions::with_run_id(item.to_string());
            cx.run_node_with("task", json!({ "count": item }), options)
        });
        let results = futures::future::try_join_all(tasks).await?;
        let items: Value = results.into_iter().map(|mut result| result["items"].take()).collect();
        Ok(NodeOutput::new().with_update("items", items))
    };
    let task = |cx: NodeContext| async move {
        Ok(NodeOutput::new().with_update("items", json!(count_in(&cx).to_string())))
    };
    let graph = new_graph().add_node_fn("spread", spread).add_node_fn("task", task);
    let graph = graph.add_edge(START, "spread").add_edge("spread", END);
    let (seconds, end) = time(graph, MemoryCheckpointer::new()).await?;
    anyhow::ensure!(end["items"].as_array().map(Vec::len) == Some(SIZE));
    Ok(seconds)
}
