//! Workers and servers on a real PostgreSQL and a real Temporal. `.ci/scale-out` runs these.

mod cluster;
mod commands;
mod faults;
mod ledger;
mod load;
mod relay;
mod speed;
