use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[retry(-1)]
        draft,
        #[retry("2")]
        publish,
    }

    START -> draft -> publish -> END;
}

fn main() {}
