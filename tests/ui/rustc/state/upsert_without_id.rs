use graph_runtime::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Line {
    key: u32,
}

#[state]
struct Notes {
    #[reducer(upsert)]
    lines: Vec<Line>,
}

fn main() {}
