use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

fn draft(_: &Doc, _: &Context) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

graph! {
    enum Flow(state: Doc) { draft }

    START -> draft -> END;
}

fn main() {}
