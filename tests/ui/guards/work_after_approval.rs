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

    START -> review -> draft -> publish -> END;
}

fn main() {}
