use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer(min)]
    cheapest: u32,
}

fn main() {}
