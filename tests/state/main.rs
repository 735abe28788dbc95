//! `#[state]`, through the public API.

mod reducers;
