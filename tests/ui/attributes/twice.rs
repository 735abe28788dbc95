use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[retry(1)]
        #[retry(2)]
        draft,
        publish,
    }

    START -> draft -> publish -> END;
}

fn main() {}
