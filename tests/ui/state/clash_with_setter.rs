use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer(append)]
    lines: Vec<String>,
    replace_lines: bool,
}

fn main() {}
