use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

async fn count(_: &Doc, _: &Context, page: String) -> NodeResult<usize> {
    Ok(page.len())
}

async fn draft(_: &Doc, _: &Context, _: String) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

graph! {
    enum Flow(state: Doc) { count, draft }

    START -> for page in &state.pages { count -> draft } -> END;
}

fn main() {}
