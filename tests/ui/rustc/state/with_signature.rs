use graph_runtime::prelude::*;

fn join(current: String, new: String) -> String {
    current + &new
}

#[state]
struct Notes {
    #[reducer(with = join)]
    text: String,
}

fn main() {}
