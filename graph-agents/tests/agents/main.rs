//! The model library, through its public names.

mod client;
mod llm;
mod real_server;
mod typed;
