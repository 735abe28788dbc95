use graph_runtime::prelude::*;

#[state]
struct Notes {
    then: String,
}

fn main() {}
