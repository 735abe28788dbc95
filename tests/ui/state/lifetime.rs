use graph_runtime::prelude::*;

#[state]
struct Notes<'a> {
    topic: &'a str,
}

fn main() {
    let _ = Notes::default().merge(Notes::update().topic("sled"));
}
