//! The example programs, each run as real processes. Only model replies are scripted.

mod research;
mod support;
