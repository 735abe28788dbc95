use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) { draft, publish }

    START -> draft ->
}

fn main() {
    let runner = Runner::<Flow>::new((), MemoryStore::new());
    drop(runner.thread("one").invoke(Doc::update().ok(true)));
    assert_eq!(Flow::Draft.next(&Doc::default()), Some(Flow::Publish));
    println!("{} {} {}", Flow::Draft.name(), Flow::mermaid(), Flow::dot());
}
