use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer()]
    lines: Vec<String>,
    #[reducer]
    tags: Vec<String>,
}

fn main() {}
