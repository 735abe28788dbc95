//! The store against a real PostgreSQL, which `.ci/postgres` starts.

mod conformance;
mod server;
