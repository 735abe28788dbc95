use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { step_1, step1 }

    START -> step_1 -> step1 -> END;
}

fn main() {}
