use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        plan,
        #[max_visits(3)]
        lint,
        #[unbounded]
        test,
    }

    START -> plan -> [lint, test] -> END;
}

fn main() {}
