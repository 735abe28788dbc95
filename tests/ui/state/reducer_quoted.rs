use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer("append")]
    lines: Vec<String>,
    #[reducer = "append"]
    tags: Vec<String>,
}

fn main() {}
