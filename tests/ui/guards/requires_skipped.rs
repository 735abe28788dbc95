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

    START -> draft -> if state.ok { publish } else { review };
    review -> publish -> END;
}

fn main() {}
