use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer(append)]
    count: u32,
    #[reducer(sum)]
    text: String,
    #[reducer(union)]
    done: bool,
    #[reducer(merge)]
    lines: Vec<String>,
    #[reducer(upsert)]
    tag: char,
}

fn main() {}
