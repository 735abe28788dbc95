//! What a user reads when a state or a graph is wrong.
