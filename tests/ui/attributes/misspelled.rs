use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[max_visit(3)]
        draft,
        #[cached]
        publish,
    }

    START -> draft -> publish -> END;
}

fn main() {}
