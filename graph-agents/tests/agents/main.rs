//! The model library, through its public names.

mod client;
mod command;
mod llm;
mod real_server;
mod typed;
