//! The `#[state]` and `graph!` macros. Use them through `graph-runtime`, which documents them.

mod errors;
mod suggest;
mod text;
