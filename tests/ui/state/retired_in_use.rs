use graph_runtime::prelude::*;

#[state(retired(title))]
struct Notes {
    #[serde(alias = "title")]
    topic: String,
}

fn main() {}
