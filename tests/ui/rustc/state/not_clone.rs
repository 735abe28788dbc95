use graph_runtime::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
struct Draft(String);

#[state]
struct Notes {
    draft: Draft,
}

fn main() {}
