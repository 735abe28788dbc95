use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer(with = "join")]
    lines: Vec<String>,
    #[reducer(with)]
    tags: Vec<String>,
}

fn main() {}
