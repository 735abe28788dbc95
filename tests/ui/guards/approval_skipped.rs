use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        draft,
        #[pause]
        review = _,
        #[approved_by(review)]
        publish,
    }

    START -> draft -> if state.ok { publish } else { review };
    review -> publish -> END;
}

fn main() {}
