use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[serde(skip)]
    cache: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<String>,
    #[serde(flatten)]
    extra: std::collections::BTreeMap<String, String>,
}

fn main() {}
