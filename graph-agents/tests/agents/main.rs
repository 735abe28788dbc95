//! The model library, through its public names.

mod client;
mod command;
mod llm;
mod mcp;
mod real_server;
mod tools;
mod search_folder;
mod search_web;
mod typed;
