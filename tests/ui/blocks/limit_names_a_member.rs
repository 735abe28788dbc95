use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[max_visits(3, per = lint, else = test)]
        plan,
        lint,
        test,
    }

    START -> plan -> [lint, test] -> END;
}

fn main() {}
