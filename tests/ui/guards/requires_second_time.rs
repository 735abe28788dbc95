use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        draft,
        review,
        #[requires(review)]
        #[max_visits(3)]
        publish,
    }

    START -> review -> draft -> publish -> if state.ok { END } else { draft };
}

fn main() {}
