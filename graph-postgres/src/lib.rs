//! Keeps a graph's threads in PostgreSQL, so that any number of processes can share them.
//!
//! ```no_run
//! use graph_postgres::PostgresStore;
//!
//! # async fn connect() -> Result<(), Box<dyn std::error::Error>> {
//! let store = PostgresStore::connect("postgres://app@localhost/runs").await?;
//! # Ok(())
//! # }
//! ```
//!
//! Give the store to a [`Runner`](graph_runtime::Runner) in place of any other.

// Every request is one statement, so a process that freezes holds no lock. Every statement may be
// repeated, so a request whose reply was lost is simply sent again.

mod database;
mod driver;
mod leases;
mod schema;
mod settings;
mod store;
mod tls;
mod writer;

use graph_runtime::store::{Head, StoreError, StoreResult};
pub use store::PostgresStore;

/// PostgreSQL has no unsigned numbers. No log or deadline gets as far as the difference.
fn bigint(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn decode_head(json: &str) -> StoreResult<Head> {
    serde_json::from_str(json).map_err(|error| {
        StoreError::Backend(format!("a head in graph_threads is damaged: {error}").into())
    })
}
