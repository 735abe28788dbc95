use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { plan, lint, test }

    START -> [plan, if state.ok { lint } else { test }] -> END;
}

fn main() {}
