#![deny(unused_must_use)]
use graph_runtime::prelude::*;

#[state]
struct Notes {
    draft: String,
}

fn main() {
    Notes::update().draft("text");
}
