//! What `graph!` generates, through the public API.

mod attributes;
mod blocks;
mod drawings;
mod edges;

use graph_runtime::prelude::*;

#[state]
struct Log {
    #[reducer(append)]
    lines: Vec<String>,
    words: Vec<String>,
    number: i32,
    flag: bool,
}

/// Defines nodes that log their own name.
macro_rules! nodes {
    ($($name:ident),*) => {$(
        async fn $name<D>(_: &Log, _: &Context<D>) -> NodeResult<LogUpdate> {
            Ok(Log::update().lines(vec![stringify!($name).into()]))
        }
    )*};
}
use nodes;

/// What one turn of `G` logs.
async fn lines<G: Graph<State = Log>>(deps: G::Deps, input: LogUpdate) -> Vec<String> {
    let runner = Runner::<G>::new(deps, MemoryStore::new());
    runner.thread("test").invoke(input).await.unwrap().into_state().lines
}
