//! The server that `.ci/postgres` has started, and small things that the tests share.

use std::{process::Command, sync::Arc, time::Duration};

use graph_postgres::PostgresStore;
use graph_runtime::{
    prelude::*,
    store::{ClaimMode, Head, Records, StoreError, StoreResult, Writer},
};
use tokio_postgres::{Client, NoTls};

pub(crate) fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/postgres"))
}

/// Calls a function of `.ci/lib/postgres.sh`.
pub(crate) async fn control(call: &'static str) {
    let library = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/lib/postgres.sh");
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("source \"$0\" && {call}"), library]);
    let status = tokio::task::spawn_blocking(move || bash.status()).await.unwrap();
    assert!(status.unwrap().success(), "{call} failed");
}

/// A connection of the test's own.
pub(crate) async fn client(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// The URL of a new, empty schema.
pub(crate) async fn empty_schema() -> String {
    let (url, schema) = (setting("POSTGRES_URL"), format!("test_{}", fastrand::u64(..)));
    client(&url).await.batch_execute(&format!("CREATE SCHEMA {schema}")).await.unwrap();
    format!("{url}?options=-csearch_path%3D{schema}")
}

pub(crate) async fn connect(url: &str) -> PostgresStore {
    PostgresStore::connect(url).await.unwrap()
}
