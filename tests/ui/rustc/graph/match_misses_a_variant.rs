use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

enum Verdict {
    Good,
    Poor,
}

fn judge(doc: &Doc) -> Verdict {
    if doc.ok { Verdict::Good } else { Verdict::Poor }
}

async fn draft(_: &Doc, _: &Context) -> NodeResult<DocUpdate> {
    Ok(Doc::update())
}

graph! {
    enum Flow(state: Doc) { draft }

    START -> draft -> match judge(state) {
        Verdict::Good => END,
    };
}

fn main() {}
