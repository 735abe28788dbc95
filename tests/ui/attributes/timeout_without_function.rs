use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[pause]
        #[timeout(1h)]
        review = _,
    }

    START -> review -> END;
}

fn main() {}
