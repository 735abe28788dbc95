//! The example programs, each run as real processes. Only model replies are scripted.

mod article;
mod autoresearch;
mod deep_research;
mod fix;
mod goal;
mod orchestrator;
mod research;
mod ship_change;
mod support;
mod triage;
mod workbench;
