use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { plan, lint, test }

    START -> plan -> [lint, test] -> if state.ok { END } else { plan };
}

fn main() {}
