use graph_runtime::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Draft(String);

#[state]
struct Notes {
    #[reducer(max)]
    best: Option<Draft>,
}

fn main() {}
