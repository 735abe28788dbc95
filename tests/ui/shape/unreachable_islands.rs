use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { draft, check, fix, archive }

    START -> draft -> END;
    check -> fix -> END;
    archive -> END;
}

fn main() {}
