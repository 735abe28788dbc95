use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[max_visits(3, per = fix)]
        fix,
        verify,
    }

    START -> fix -> verify;
    verify -> if state.ok { END } else { fix };
}

fn main() {}
