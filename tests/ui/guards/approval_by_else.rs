use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[max_visits(3, else = publish)]
        draft,
        #[pause]
        review = _,
        #[approved_by(review)]
        publish,
    }

    START -> review -> if state.ok { publish } else { draft };
    draft -> review;
    publish -> END;
}

fn main() {}
