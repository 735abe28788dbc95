//! `#[state]` and its reducers.
