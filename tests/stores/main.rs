//! The memory and sled stores.

mod conformance;
mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod folder;
mod kills;
mod space;
mod support;
mod workload;
