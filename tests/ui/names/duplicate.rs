use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { draft, publish, draft }

    START -> draft -> publish -> END;
}

fn main() {}
