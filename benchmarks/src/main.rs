//! Measures the engine's own cost. `docs/performance.md` has the method and the figures.

mod compile_time;
mod contest;
mod graphs;
mod operations;
mod server;

use std::process::ExitCode;

const USAGE: &str = "usage: graph-benchmarks [engine | operations | compile-time | server [SIZE]]";

fn main() -> anyhow::Result<ExitCode> {
    if std::env::var_os(server::program::VARIABLE).is_some() {
        return Ok(server::program::main());
    }
    measure().map(|()| ExitCode::SUCCESS)
}

fn measure() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["engine"] => contest::run(None),
        ["peers", rust, python, chart] => {
            contest::run(Some(contest::Peers { rust, python, chart }))
        }
        ["trial", contender, workload, store] => contest::trial(contender, workload, store),
        ["server"] => server::run(server::FULL_SIZE),
        ["server", size] => server::run(size.parse()?),
        ["operations"] => operations::run(),
        ["compile-time"] => compile_time::run(),
        _ => anyhow::bail!(USAGE),
    }
}
