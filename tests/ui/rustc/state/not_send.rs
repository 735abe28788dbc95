use graph_runtime::prelude::*;

#[state]
struct Notes {
    text: std::rc::Rc<String>,
}

fn main() {}
