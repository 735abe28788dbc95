//! The store against a real PostgreSQL, which `.ci/postgres` starts.
#![cfg(unix)]

mod claims;
mod conformance;
mod counter;
mod network;
mod proxy;
mod restarts;
mod schema;
mod secrets;
mod server;
mod tls;
mod transfer;
