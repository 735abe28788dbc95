use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        draft,
        #[fallback(wave_through)]
        review,
        #[requires(review)]
        publish,
    }

    START -> draft -> review -> publish -> END;
}

fn main() {}
