use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
}

async fn draft(_: &Doc, _: &Context) -> NodeResult<DocUpdate> {
    Ok(Doc::update().ok(true))
}

graph! {
    /// Writes a draft.
    #[derive(Debug, Default, PartialOrd, Ord, serde::Serialize)]
    #[serde(rename_all = "kebab-case")]
    #[repr(u8)]
    #[alias("Older")]
    enum Flow(state: Doc) {
        /// The first try.
        #[serde(rename = "first")]
        #[retry(2)]
        draft,
        #[default]
        #[pause]
        human_review = _,
        #[deprecated]
        old = _,
    }

    START -> draft -> human_review -> old -> END;
}

fn main() {
    assert_eq!(Flow::default(), Flow::HumanReview);
    assert!(Flow::Draft < Flow::HumanReview);
    let json = serde_json::to_string(&[Flow::Draft, Flow::HumanReview]).unwrap();
    assert_eq!(json, r#"["first","human-review"]"#);
    assert_eq!((Flow::SHAPE.docs, Flow::SHAPE.aliases), ("Writes a draft.", &["Older"][..]));
    assert_eq!(Flow::SHAPE.nodes[0].docs, "The first try.");
    assert_eq!(Flow::SHAPE.nodes[0].attributes, ["retry(2)"]);
}
