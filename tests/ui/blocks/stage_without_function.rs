use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { check = _ }

    START -> for page in &state.pages { check } -> END;
}

fn main() {}
