use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[alias("publish", "write")]
        draft,
        #[alias("write")]
        publish,
    }

    START -> draft -> publish -> END;
}

fn main() {}
