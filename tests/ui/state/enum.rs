use graph_runtime::prelude::*;

#[state]
enum Phase {
    Draft,
    Done,
}

fn main() {
    let _ = (Phase::Draft.clone(), Phase::Done, Phase::update());
}
