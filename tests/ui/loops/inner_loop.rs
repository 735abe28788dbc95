use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[max_visits(3)]
        plan,
        fix,
        verify,
    }

    START -> plan -> fix -> verify;
    verify -> match state.pages.len() {
        0 => END,
        1 => fix,
        _ => plan,
    };
}

fn main() {}
