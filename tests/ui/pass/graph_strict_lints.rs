//! Generated code trips no lint of rustc's or clippy's.
#![forbid(unsafe_code, unused, nonstandard_style)]
#![deny(missing_docs, warnings, unreachable_pub, unused_qualifications, unused_results)]
#![deny(missing_debug_implementations, trivial_casts, trivial_numeric_casts)]
#![deny(clippy::pedantic, clippy::nursery)]

use graph_runtime::prelude::*;

/// The state.
#[state]
pub struct Doc {
    /// The pages.
    pub pages: Vec<String>,
}

/// The services.
#[derive(Debug)]
pub struct Tools;

async fn draft(_: &Doc, _: &Context<Tools>) -> NodeResult<DocUpdate> {
    std::future::ready(Ok(Doc::update())).await
}

async fn count(_: &Doc, _: &Context<Tools>, page: String) -> NodeResult<usize> {
    std::future::ready(Ok(page.len())).await
}

async fn total(doc: &Doc, cx: &Context<Tools>, _: usize) -> NodeResult<DocUpdate> {
    draft(doc, cx).await
}

fn skip(_: &Doc, page: String, _: &NodeError) -> DocUpdate {
    Doc::update().pages(vec![page])
}

graph! {
    pub enum Strict(state: Doc, tools: Tools) {
        #[max_visits(state.pages.len(), else = END)] #[retry(1)] #[timeout(1s)]
        draft,
        #[fallback(skip)] #[concurrency(2)]
        count,
        total,
        left = draft,
        right = _,
    }

    START -> draft -> for page in &state.pages { count -> total }
        -> [left, if state.pages.is_empty() { right }]
        -> match state.pages.len() { 0 => END, 1 => END, _ => draft };
}

graph! {
    pub enum Empty(_: Doc) {}

    START -> END;
}

fn main() {
    assert_eq!(Strict::entry(&Doc::default(), &Tools), Some(Strict::Draft));
    assert_eq!(Empty::entry(&Doc::default()), None);
}
