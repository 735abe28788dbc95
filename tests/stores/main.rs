//! The memory and sled stores.

mod catalog;
mod conformance;
mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod folder;
mod kills;
mod space;
mod support;
mod workload;
