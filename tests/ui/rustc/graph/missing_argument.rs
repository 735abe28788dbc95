use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

async fn draft(_: &Doc) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

graph! {
    enum Flow(state: Doc) { draft }

    START -> draft -> END;
}

fn main() {}
