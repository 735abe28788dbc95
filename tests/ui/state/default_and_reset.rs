use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[default]
    tries: u32,
    #[reset(true)]
    approved: bool,
}

fn main() {}
