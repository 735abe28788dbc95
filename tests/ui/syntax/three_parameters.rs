use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc, key: String, retries: u8) { draft, publish }

    START -> draft -> publish -> END;
}

fn main() {}
