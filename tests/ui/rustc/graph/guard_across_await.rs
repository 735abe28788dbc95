use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

static COUNT: std::sync::Mutex<u32> = std::sync::Mutex::new(0);

async fn draft(_: &Doc, _: &Context) -> NodeResult<DocUpdate> {
    let mut count = COUNT.lock().unwrap();
    tokio::task::yield_now().await;
    *count += 1;
    Ok(Doc::update())
}

graph! {
    enum Flow(state: Doc) { draft }

    START -> draft -> END;
}

fn main() {}
