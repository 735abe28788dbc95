use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[timeout(10)]
        a,
        #[timeout(10sec)]
        b,
        #[timeout("10s")]
        c,
        #[timeout(0s)]
        d,
    }

    START -> a -> b -> c -> d -> END;
}

fn main() {}
