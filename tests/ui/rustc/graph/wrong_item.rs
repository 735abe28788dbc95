use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

async fn draft(_: &Doc, _: &Context, _: u32) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

graph! {
    enum Flow(state: Doc) { draft }

    START -> for page in &state.pages { draft } -> END;
}

fn main() {}
