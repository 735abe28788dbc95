use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[max_visits(3)]
        #[unbounded]
        draft,
        publish,
    }

    START -> draft -> publish -> END;
}

fn main() {}
