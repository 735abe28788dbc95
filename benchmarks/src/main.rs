//! Measures the engine's own cost. `docs/performance.md` has the method and the figures.

mod contest;
mod graphs;
mod operations;

const USAGE: &str = "usage: graph-benchmarks [engine | operations | compile-time | server]";

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["engine"] => contest::run(None),
        ["peers", rust, python, chart] => {
            contest::run(Some(contest::Peers { rust, python, chart }))
        }
        ["trial", contender, workload, store] => contest::trial(contender, workload, store),
        ["operations"] => operations::run(),
        _ => anyhow::bail!(USAGE),
    }
}
