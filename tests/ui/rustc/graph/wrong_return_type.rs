use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

async fn draft(_: &Doc, _: &Context) -> DocUpdate {
    Doc::update()
}

graph! {
    enum Flow(state: Doc) { draft }

    START -> draft -> END;
}

fn main() {}
