use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { draft, publish }

    START -> draft -> ;
    publish;
}

fn main() {}
