use graph_runtime::prelude::*;

#[state]
struct Notes {
    draft: String,
}

fn main() {
    let _ = Notes::update().drfat("text");
}
