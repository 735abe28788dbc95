//! metalcraft, with its in-memory journal of changes.

use std::{sync::Arc, time::Instant};

use metalcraft::{
    END, Executor, Graph, Journal, MemoryJournal, Node, NodeCtx, NodeOutcome, Reducer,
};

use crate::trial::SIZE;

#[derive(Clone, Debug, Default)]
struct Counter(usize);

impl Reducer for Counter {
    type Update = usize;

    fn apply(&mut self, count: usize) {
        self.0 = count;
    }
}

struct Increment;

#[async_trait::async_trait]
impl Node<Counter> for Increment {
    async fn run(
        &self,
        state: &Counter,
        _: &NodeCtx<'_>,
    ) -> metalcraft::Result<NodeOutcome<usize>> {
        Ok(NodeOutcome::Update(state.0 + 1))
    }
}

pub(crate) async fn count() -> anyhow::Result<f64> {
    let next = |state: &Counter| if state.0 < SIZE { "tick" } else { END }.to_owned();
    let graph = Graph::new().add_node("tick", Increment).set_entry("tick");
    let journal = Arc::new(MemoryJournal::<Counter>::new());
    let executor = Executor::new(graph.add_conditional("tick", next).compile()?)
        .max_steps(2 * SIZE)
        .with_journal(journal.clone());

    let start = Instant::now();
    let counted = executor.run(Counter::default(), "thread").await?.into_state().0;
    let seconds = start.elapsed().as_secs_f64();
    anyhow::ensure!(counted == SIZE && journal.history("thread").await?.len() >= SIZE);
    Ok(seconds)
}
