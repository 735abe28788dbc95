//! The example programs, each run as real processes. Only model replies are scripted.

mod article;
mod deep_research;
mod orchestrator;
mod research;
mod support;
mod triage;
