use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { draft, loop }

    START -> draft -> loop -> END;
}

fn main() {}
