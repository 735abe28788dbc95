use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

async fn draft(_: &Doc, _: &Context) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

fn give_up(_: &Doc, _: &NodeError) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

graph! {
    enum Flow(state: Doc) {
        #[fallback(give_up)]
        draft,
    }

    START -> draft -> END;
}

fn main() {}
