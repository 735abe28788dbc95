use graph_runtime::prelude::*;

#[state(retierd(title))]
struct Notes {
    topic: String,
}

fn main() {}
