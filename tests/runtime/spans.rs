//! What `tracing` subscribers see.

use std::sync::Arc;

use graph_runtime::prelude::*;

use crate::support::*;

graph! {
    enum Traced(state: Log, probe: Probe) { a = traced, b = traced, c }
    START -> a -> [b, c] -> END;
}

async fn traced(_: &Log, _: &Cx) -> Wrote {
    tracing::info!("inside");
    Ok(Log::update())
}

#[tokio::test]
async fn a_nodes_logs_carry_its_thread_and_name_also_in_a_block() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // Global, because tests on other threads would race a local one for the call sites' interest.
    tracing_subscriber::fmt().with_writer(Arc::new(file.reopen().unwrap())).init();
    Bench::new().thread::<Traced>().invoke(Log::update()).await.unwrap();
    let logged = std::fs::read_to_string(file.path()).unwrap();
    for node in ["a", "b"] {
        let spans =
            format!(r#"run{{graph="Traced" thread="t"}}:node{{graph="Traced" node="{node}"}}"#);
        assert!(logged.contains(&spans), "{logged}");
    }
}
