use graph_runtime::prelude::*;

#[state]
struct Notes {
    topic: String,
    #[serde(rename = "topic")]
    title: String,
}

fn main() {}
