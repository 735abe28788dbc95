use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[timeout(5)]
        fix,
        verify,
        #[requires(verify)]
        publish,
        archive,
    }

    START -> if state.ok { publish } else { fix };
    fix -> verify -> if state.ok { publish } else { fix };
    publish -> END;
    archive -> END;
}

fn main() {}
