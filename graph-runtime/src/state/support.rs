//! What `#[state]` expands to calls.
