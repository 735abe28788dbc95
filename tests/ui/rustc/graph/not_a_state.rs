use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

struct Plain;

graph! {
    enum Flow(state: Plain) { draft = _ }

    START -> draft -> END;
}

fn main() {}
