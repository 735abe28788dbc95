use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        review,
        #[approved_by(review)]
        publish,
    }

    START -> review -> publish -> END;
}

fn main() {}
