//! What `graph!` generates.
