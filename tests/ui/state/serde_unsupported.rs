use graph_runtime::prelude::*;

#[state]
#[serde(rename_all = "camelcase")]
struct Notes {
    #[serde(default = "one")]
    tries: u32,
    #[serde(rename(serialize = "title"))]
    topic: String,
    #[serde(alais = "text")]
    draft: String,
}

fn main() {}
