//! This library, its peers and the floor, on the same work in one run.
//!
//! Each contender runs in a process of its own, checks its result, and prints a [`Sample`].

mod chart;
mod floor;
mod ours;
mod trial;

use std::process::{Command, Stdio};

use anyhow::ensure;
pub(crate) use trial::{SIZE, kib, peak_mib, peak_mib_of};
use trial::{Sample, median};

/// Contenders take turns, so that a slow moment of the machine falls on all of them.
const ROUNDS: usize = 3;
const US: &str = "this library";
const FLOOR: &str = "floor";
const LANGGRAPH: &str = "LangGraph";

struct Race {
    title: &'static str,
    workload: &'static str,
    store: &'static str,
    /// How many steps or tasks the time is divided by.
    units: usize,
    rivals: &'static [&'static str],
}

const fn race(
    title: &'static str,
    (workload, store): (&'static str, &'static str),
    units: usize,
    rivals: &'static [&'static str],
) -> Race {
    Race { title, workload, store, units, rivals }
}

const RACES: [Race; 9] = [
    race("loop in memory", ("loop", "memory"), SIZE, &[FLOOR, "metalcraft", LANGGRAPH]),
    race("loop on disk", ("loop", "disk"), SIZE, &[FLOOR, "adk-graph-wal", "adk-graph", LANGGRAPH]),
    race("appends of 1 KiB", ("growth", "disk"), SIZE, &[FLOOR, LANGGRAPH]),
    race(
        "fan-out in memory",
        ("fan-out", "memory"),
        SIZE,
        &[FLOOR, "adk-graph", "juncture", LANGGRAPH],
    ),
    race("fan-out on disk", ("fan-out", "disk"), SIZE, &[LANGGRAPH]),
    race("1,000 threads on disk", ("crowd", "disk"), 1, &[FLOOR, LANGGRAPH]),
    race("uneven stages", ("uneven", "disk"), 1, &[FLOOR, LANGGRAPH]),
    race("loop on Postgres", ("loop", "postgres"), SIZE, &[LANGGRAPH]),
    race("100 threads on Postgres", ("hundred", "postgres"), 2000, &[LANGGRAPH]),
];

/// Where the peers' programs are, and where the chart goes.
pub(crate) struct Peers<'a> {
    pub(crate) rust: &'a str,
    pub(crate) python: &'a str,
    pub(crate) chart: &'a str,
}

pub(crate) fn run(peers: Option<Peers<'_>>) -> anyhow::Result<()> {
    println!(
        "| Work | Contender | Time | Times ours | On disk | Memory |\n|---|---|--:|--:|--:|--:|"
    );
    let mut bars = Vec::new();
    for race in RACES.iter().filter(|race| peers.is_some() || race.store != "postgres") {
        let rivals = race.rivals.iter().copied().filter(|&rival| peers.is_some() || rival == FLOOR);
        let mut results: Vec<_> =
            [US].into_iter().chain(rivals).map(|name| (name, vec![])).collect();
        for _ in 0..ROUNDS {
            for (contender, samples) in &mut results {
                samples.push(sample(contender, race, peers.as_ref())?);
            }
        }
        let ours = median(results[0].1.clone());
        for (contender, samples) in results {
            let sample = median(samples);
            let ratio = sample.seconds / ours.seconds;
            print_row(race, contender, sample, ratio);
            if ![US, FLOOR].contains(&contender) {
                bars.push((format!("{}: {contender}", race.title), ratio));
            }
        }
    }
    if let Some(peers) = peers {
        std::fs::write(peers.chart, chart::draw(&bars))?;
    }
    Ok(())
}

fn print_row(race: &Race, contender: &str, sample: Sample, ratio: f64) {
    let title = if contender == US { race.title } else { "" };
    let time = match race.units {
        1 => format!("{:.3} s", sample.seconds),
        units => format!("{:.2} µs", sample.seconds * 1e6 / units as f64),
    };
    let shown_for = |workload, text| if race.workload == workload { text } else { String::new() };
    let disk = shown_for("growth", format!("{:.2} MB", sample.bytes as f64 / 1e6));
    let memory = shown_for("crowd", format!("{:.0} MiB", sample.peak_mib));
    println!("| {title} | {contender} | {time} | {ratio:.2} | {disk} | {memory} |");
}

fn sample(contender: &str, race: &Race, peers: Option<&Peers<'_>>) -> anyhow::Result<Sample> {
    let this_program = std::env::current_exe()?;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/run_langgraph.py");
    let (program, arguments) = match (contender, peers) {
        (US | FLOOR, _) | (_, None) => (this_program.as_os_str(), vec!["trial", contender]),
        (LANGGRAPH, Some(peers)) => (peers.python.as_ref(), vec![script]),
        (_, Some(peers)) => (peers.rust.as_ref(), vec![contender]),
    };
    let mut command = Command::new(program);
    command.args(arguments).args([race.workload, race.store]).env("LANGSMITH_TRACING", "false");
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{contender} failed at {}", race.title);
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The process that [`sample`] starts for this library or the floor.
pub(crate) fn trial(contender: &str, workload: &str, store: &str) -> anyhow::Result<()> {
    match contender {
        FLOOR => trial::report(|folder| floor::run(workload.into(), store.into(), folder.into())),
        _ => trial::report(|folder| ours::run(workload.into(), store.into(), folder.into())),
    }
}
