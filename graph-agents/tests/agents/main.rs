//! The model library, through its public names.

mod client;
mod coding;
mod coding_protocols;
mod command;
mod git;
mod llm;
mod mcp;
mod real_agents;
mod real_server;
mod search_folder;
mod search_web;
mod tools;
mod typed;
