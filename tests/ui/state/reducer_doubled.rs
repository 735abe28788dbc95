use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer(append)]
    #[reducer(union)]
    lines: Vec<String>,
    #[reducer(append, union)]
    tags: Vec<String>,
}

fn main() {}
