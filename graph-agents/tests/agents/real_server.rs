//! The client against a real llama-server. The model is tiny, so these check the protocol only.

use graph_agents::model::{
    GenaiModel, INPUT_TOKENS, Llm, Message, OUTPUT_TOKENS, Request, ToolDefinition, schema_of,
};
use graph_runtime::Context;

fn llm() -> Llm {
    let url = std::env::var("LOCAL_MODEL_URL").expect("LOCAL_MODEL_URL is set by .ci/local-model");
    Llm::new(GenaiModel::with("local", Some(&url), None).unwrap())
}

fn ask(question: &str) -> Request {
    Request::new().user(question).temperature(0.0).max_tokens(200)
}

#[tokio::test]
#[ignore = "run by .ci/local-model"]
async fn text_streams_and_is_metered() {
    let cx = Context::test(());
    let text = llm().text(&cx, ask("What is the capital of France?")).await.unwrap();
    let streamed: String =
        cx.emitted().iter().map(|event| event["token"].as_str().unwrap()).collect();
    assert!(text.contains("Paris"), "{text}");
    assert_eq!(streamed, text);
    assert!(cx.metered(INPUT_TOKENS) > 5 && cx.metered(OUTPUT_TOKENS) > 0);
}

#[tokio::test]
#[ignore = "run by .ci/local-model"]
async fn a_typed_reply_keeps_to_its_schema() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Rating {
        #[schemars(range(min = 3, max = 5))]
        stars: u8,
    }
    let rating: Rating =
        llm().repairs(0).typed(&Context::test(()), ask("Rate Paris.")).await.unwrap();
    assert!((3..=5).contains(&rating.stars));
}

#[tokio::test]
#[ignore = "run by .ci/local-model"]
async fn both_limits_on_length_are_fatal_and_named() {
    let cx = Context::test(());
    let cut = llm().text(&cx, ask("Tell a long story.").max_tokens(3)).await.unwrap_err();
    assert!(cut.is_fatal() && cut.to_string().contains("cut off"), "{cut}");
    let long = llm().text(&cx, ask(&"confidential ".repeat(20_000))).await.unwrap_err();
    let text = long.to_string();
    assert!(
        long.is_fatal() && text.contains("context size") && !text.contains("confidential"),
        "{text}"
    );
}

#[tokio::test]
#[ignore = "run by .ci/local-model"]
async fn a_tool_is_called_and_its_result_is_read() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Place {
        city: String,
    }
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Weather {
        degrees: u8,
    }
    let tool = ToolDefinition {
        name: "get_weather".into(),
        description: "Gives the weather in a city.".into(),
        parameters: schema_of::<Place>(),
    };
    let cx = Context::test(());
    let request = ask("What is the weather in Paris?");
    let asked = llm().chat(&cx, request.clone().tools([tool])).await.unwrap();
    let call = asked.tool_calls().next().unwrap_or_else(|| panic!("no call in {asked:?}"));
    let place: Place = serde_json::from_value(call.arguments.clone()).unwrap();
    assert_eq!((call.name.as_str(), place.city.as_str()), ("get_weather", "Paris"));

    let result = Message::tool_result(call, "It is 17 degrees in Paris.");
    let request = request.messages([asked, result]).user("How many degrees is it in Paris?");
    let weather: Weather = llm().repairs(0).typed(&cx, request).await.unwrap();
    assert_eq!(weather.degrees, 17);
}
