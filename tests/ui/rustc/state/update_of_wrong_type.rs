use graph_runtime::prelude::*;

#[state]
struct Notes {
    #[reducer(sum)]
    tries: u32,
}

fn main() {
    let _ = Notes::update().tries(true);
}
