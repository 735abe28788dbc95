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
        publish,
    }

    START -> draft -> for page in &state.pages { review } -> publish -> END;
}

fn main() {}
