use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
}

async fn draft(_: &Doc, _: &Context) -> NodeResult<DocUpdate> {
    Ok(Doc::update().ok(true))
}

graph! {
    enum Short(state: Doc) { draft }

    START -> draft -> END;
}

graph! {
    enum Long(state: Doc) { draft, again = draft }

    START -> draft -> again -> END;
}

fn main() {
    graph! {
        enum Local(state: Doc) { inner }

        START -> inner -> END;
    }

    async fn inner(doc: &Doc, cx: &Context) -> NodeResult<DocUpdate> {
        draft(doc, cx).await
    }

    let doc = Doc::default();
    assert_eq!(Short::Draft.next(&doc), None);
    assert_eq!(Long::Draft.next(&doc), Some(Long::Again));
    assert_eq!(Local::entry(&doc), Some(Local::Inner));
}
