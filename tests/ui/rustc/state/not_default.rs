use graph_runtime::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Phase {
    Draft,
}

#[state]
struct Notes {
    #[reset]
    phase: Phase,
}

fn main() {}
