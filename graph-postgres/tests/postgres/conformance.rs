//! The suite that every store passes.

use graph_runtime::store::conformance;

use crate::server::{connect, empty_schema};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn postgres_conforms() {
    conformance::run(async || connect(&empty_schema().await).await).await;
}
