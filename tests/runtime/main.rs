//! The runtime's behaviour, through the public API.

mod approvals;
mod blocks;
mod changes;
mod children;
mod damage;
mod failures;
mod kills;
mod known_faults;
mod limits;
mod model;
mod past;
mod questions;
mod released;
mod spans;
mod steps;
mod streams;
mod support;
mod threads;
mod transfer;
mod workload;
