use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { plan, lint, test }

    START -> plan -> [lint -> test, test] -> END;
}

fn main() {}
