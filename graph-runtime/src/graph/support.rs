//! What `graph!` expands to calls.
