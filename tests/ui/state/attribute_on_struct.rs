use graph_runtime::prelude::*;

#[state]
#[reset]
struct Notes {
    approved: bool,
}

fn main() {}
