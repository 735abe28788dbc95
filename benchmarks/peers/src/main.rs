//! `PEER WORKLOAD STORE`: runs one Rust peer on one workload.

mod adk;
mod juncture;
mod metalcraft;
#[path = "../../src/contest/trial.rs"]
mod trial;

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["metalcraft", "loop", "memory"] => trial::report(|_| metalcraft::count()),
        ["juncture", "fan-out", "memory"] => trial::report(|_| juncture::fan_out()),
        ["adk-graph", "fan-out", "memory"] => trial::report(|_| adk::fan_out()),
        [peer @ ("adk-graph" | "adk-graph-wal"), work @ ("loop" | "growth"), "disk"] => {
            let (wal, grows) = (peer.ends_with("wal"), work == "growth");
            trial::report(|folder| adk::count(folder.join("checkpoints.db"), wal, grows))
        }
        _ => anyhow::bail!("no peer runs {arguments:?}"),
    }
}
