//! juncture, which stores each task of a fan-out in its memory saver.

use std::{sync::Arc, time::Instant};

use juncture_checkpoint::MemorySaver;
use juncture_core::{
    Command, RunnableConfig, StateGraph, StreamMode,
    node::{NodeFnCommand, NodeFnUpdate},
    stream::EventEmitter,
};

use crate::trial::SIZE;

#[derive(juncture_derive::State, Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
struct Batch {
    item: usize,
    #[reducer(append)]
    items: Vec<String>,
}

pub(crate) async fn fan_out() -> anyhow::Result<f64> {
    let spread = NodeFnCommand(|_: &Batch| async {
        let send = |item| {
            let state = Batch { item, items: Vec::new() };
            juncture_core::Send { node: "task".into(), state }.try_into().expect("a batch is JSON")
        };
        Ok(Command::send((0..SIZE).map(send).collect()))
    });
    let task = NodeFnUpdate(|batch: &Batch| {
        let items = Some(vec![batch.item.to_string()]);
        async { Ok(BatchUpdate { items, item: None }) }
    });
    let mut graph = StateGraph::<Batch>::new();
    graph.add_node_simple("spread", spread)?;
    graph.add_node_simple("task", task)?;
    graph.set_entry_point("spread");
    graph.add_edge("spread", "task");
    graph.set_finish_point("task");
    let app = graph.compile_with_checkpointer(Some(Arc::new(MemorySaver::new())))?;

    // In 0.4.0 a new run uses its saver only through an emitter, and only with a checkpoint id.
    let mut config = RunnableConfig::new().with_thread_id("thread").with_checkpoint_id("0");
    config.recursion_limit = 2 * SIZE;
    let (events, mut reader) = tokio::sync::mpsc::channel(256);
    tokio::spawn(async move { while reader.recv().await.is_some() {} });
    let emitter = EventEmitter::new(events, StreamMode::Custom);

    let start = Instant::now();
    let end = app.execute_with_emitter(Batch::default(), &config, emitter).await?;
    let seconds = start.elapsed().as_secs_f64();
    anyhow::ensure!(end.items.len() == SIZE);
    Ok(seconds)
}
