use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { draft, publish }

    START -> if { return true } { draft } else { END };
    draft -> if state.pages.first()?.is_empty() { END } else { publish };
    publish -> END;
}

fn main() {}
