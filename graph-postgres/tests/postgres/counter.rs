//! A graph that shows a step that was lost or repeated.

use std::sync::{Arc, Mutex};

use graph_runtime::prelude::*;

#[state]
pub(crate) struct Count {
    pub(crate) goal: usize,
    #[reducer(append)]
    pub(crate) numbers: Vec<usize>,
}

/// What the node does besides counting.
#[derive(Clone)]
pub(crate) struct Probe {
    /// Each thread and number for which the node has run.
    runs: Arc<Mutex<Vec<(String, usize)>>>,
    hook: Arc<dyn Fn(usize) + Send + Sync>,
}

impl Probe {
    pub(crate) fn new(hook: impl Fn(usize) + Send + Sync + 'static) -> Self {
        Self { runs: Arc::default(), hook: Arc::new(hook) }
    }

    pub(crate) fn idle() -> Self {
        Self::new(|_| {})
    }

    pub(crate) fn runs(&self, thread: &str) -> Vec<usize> {
        let runs = self.runs.lock().unwrap();
        runs.iter().filter(|(id, _)| id == thread).map(|(_, number)| *number).collect()
    }

    pub(crate) fn runner(&self, store: impl Store) -> Runner<Counter> {
        Runner::new(self.clone(), store)
    }
}

async fn count(state: &Count, cx: &Context<Probe>) -> NodeResult<CountUpdate> {
    let number = state.numbers.len();
    cx.deps().runs.lock().unwrap().push((cx.thread_id().to_owned(), number));
    (cx.deps().hook)(number);
    Ok(Count::update().numbers(vec![number]))
}

graph! {
    pub(crate) enum Counter(state: Count, probe: Probe) { #[unbounded] count }
    START -> count -> if state.numbers.len() < state.goal { count } else { END };
}

pub(crate) fn goal(goal: usize) -> CountUpdate {
    Count::update().goal(goal)
}

/// Checks what the store holds of a finished thread.
pub(crate) async fn assert_counted(thread: &Thread<Counter>, goal: usize) {
    let end = thread.snapshot().await.unwrap();
    assert_eq!((end.status, &end.state.numbers), (Status::Done, &Vec::from_iter(0..goal)));
    assert_eq!(thread.history().await.unwrap().len(), goal + 1);
}
