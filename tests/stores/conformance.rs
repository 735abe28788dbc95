//! The suite that every store passes.

use std::sync::Arc;

use graph_runtime::{prelude::*, store::conformance};

#[tokio::test]
async fn memory_conforms() {
    conformance::run(async || MemoryStore::new()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_store_chosen_at_run_time_conforms() {
    conformance::run(async || Arc::new(MemoryStore::new()) as Arc<dyn Store>).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sled_conforms() {
    let folder = tempfile::tempdir().unwrap();
    let mut paths = (0..).map(|case| folder.path().join(case.to_string()));
    conformance::run(async || SledStore::open(paths.next().unwrap()).unwrap()).await;
}
