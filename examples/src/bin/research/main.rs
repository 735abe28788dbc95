//! The research agent.

fn main() {}
