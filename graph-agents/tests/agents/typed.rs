//! Replies as Rust types.

use graph_agents::model::{Llm, Request, Scripted, ScriptedModel, schema_of};
use graph_runtime::Context;
use serde_json::json;

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Outline {
    /// What it is called.
    title: String,
    #[schemars(length(min = 2, max = 3))]
    points: Vec<u8>,
}

#[test]
fn a_schema_has_descriptions_and_no_private_formats() {
    let schema = schema_of::<Outline>();
    assert_eq!(schema["properties"]["title"]["description"], "What it is called.");
    assert_eq!(
        schema["properties"]["points"]["items"],
        json!({ "type": "integer", "minimum": 0, "maximum": 255 })
    );
}

#[tokio::test]
async fn each_fault_goes_back_to_the_model() {
    let model = ScriptedModel::new([
        "Sure!".into(),
        json!({ "title": "t", "points": [1] }).into(),
        Scripted::CutOff("{\"title\":".into()),
        json!({ "title": "", "points": [1, 2] }).into(),
        "```json\n{\"title\": \"t\", \"points\": [1, 2]}\n```".into(),
    ]);
    let titled =
        |outline: &Outline| if outline.title.is_empty() { Err("no title".into()) } else { Ok(()) };
    let request = Request::new().system("Outline.").user("sled");
    let outline =
        Llm::new(model.clone()).repairs(4).typed_checked(&Context::test(()), request, titled).await;
    assert_eq!(outline.unwrap(), Outline { title: "t".into(), points: vec![1, 2] });

    let requests = model.requests();
    assert_eq!(requests[0].schema, Some(schema_of::<Outline>()));
    assert_eq!(requests[0].messages.len(), 2);
    for (request, fault) in
        requests[1..].iter().zip(["not JSON", "/points: ", "cut off", "no title"])
    {
        let feedback = request.messages.last().unwrap().text();
        assert!(feedback.contains(fault), "{feedback}");
    }
}

#[tokio::test]
async fn repairs_are_bounded() {
    let model = ScriptedModel::from_fn(|_| json!({ "title": "t" }).into());
    let error =
        Llm::new(model.clone()).typed::<Outline>(&Context::test(()), "sled").await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "the model gave no valid Outline in 3 attempts: \"points\" is a required property"
    );
    assert_eq!(model.requests().len(), 3);
}
