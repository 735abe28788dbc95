use graph_runtime::prelude::*;

#[state]
struct Notes(String, u32);

fn main() {}
