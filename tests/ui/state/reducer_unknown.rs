use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer(text::concatenate)]
    lines: Vec<String>,
}

fn main() {}
