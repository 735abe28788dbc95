use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow { draft, publish }

    START -> draft -> publish -> END;
}

fn main() {}
