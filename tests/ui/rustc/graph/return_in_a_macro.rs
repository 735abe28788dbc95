use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

macro_rules! leave {
    () => {
        if true { return graph_runtime::graph::Route::<Flow>::End } else { false }
    };
}

async fn draft(_: &Doc, _: &Context) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

graph! {
    enum Flow(state: Doc) { draft }

    START -> if leave!() { draft } else { END };
    draft -> END;
}

fn main() {}
