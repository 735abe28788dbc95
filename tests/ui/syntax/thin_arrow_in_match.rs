use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { draft, publish }

    START -> draft -> match state.ok {
        true -> publish,
        false => END,
    };
    publish -> END;
}

fn main() {}
