use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { fix, verify }

    START -> fix -> verify;
    verify -> if state.ok { END } else { fix };
}

fn main() {}
