//! The console as its users meet it: real processes, signals, a terminal and HTTP.
#![cfg(unix)]

mod commands;
mod events;
mod outside_agent;
#[cfg(feature = "postgres")]
mod postgres;
mod processes;
mod restarts;
#[cfg(feature = "temporal")]
mod scale_out;
mod server;
mod support;
mod terminal;
mod triggers;
