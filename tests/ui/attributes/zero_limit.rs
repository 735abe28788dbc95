use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[max_visits(0)]
        draft,
        #[concurrency(0)]
        publish,
    }

    START -> draft -> for page in &state.pages { publish } -> END;
}

fn main() {}
