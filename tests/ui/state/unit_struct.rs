use graph_runtime::prelude::*;

#[state]
struct Notes;

fn main() {}
