use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[default(1.5)]
    #[reset]
    tries: u32,
}

fn main() {}
