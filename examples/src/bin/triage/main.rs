//! Ranks a day's HTML designs: hard rules first, then a vision model for those that pass.

mod browser;
mod nodes;
mod report;
mod rules;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Context as _;
use browser::Browser;
use graph_agents::model::{Llm, ModelArgs};
use graph_console::{Console, Trigger};
use graph_runtime::prelude::*;
use jiff::{ToSpan, ZonedDateTime, civil::Date};
use nodes::{judge, pull, rank, report, scan, screenshot};
use serde::{Deserialize, Serialize};

#[state]
struct Triage {
    /// The day on which the designs were saved, as YYYY-MM-DD. Today, unless it is given.
    #[reset]
    date: String,
    /// That day's HTML files.
    #[reset]
    files: Vec<PathBuf>,
    /// The designs that break no rule.
    #[reset]
    candidates: Vec<Design>,
    /// The others, with the reasons.
    #[reducer(append)]
    #[reset]
    rejected: Vec<Rejected>,
    /// The judged designs: after `rank`, the best first.
    #[reducer(append)]
    #[reset]
    ranking: Vec<Judged>,
    /// The new folder that takes the report and its screenshots.
    #[reset]
    output: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Design {
    file: PathBuf,
    /// What was asked for.
    request: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Rejected {
    file: PathBuf,
    reasons: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Judged {
    file: PathBuf,
    request: String,
    /// A file beside the report.
    screenshot: String,
    score: u8,
    reason: String,
}

struct Tools {
    llm: Llm,
    browser: Browser,
    designs: PathBuf,
    out: PathBuf,
}

graph! {
    /// Ranks a day's HTML designs: hard rules first, then a vision model for those that pass.
    enum TriageGraph(state: Triage, tools: Tools) {
        /// Lists the designs that were saved on the day.
        pull,
        /// Rejects those that break a hard rule, which takes no model.
        scan,
        /// Renders one design, cut off from the network and from other files.
        #[concurrency(2)]
        #[retry(1)]
        screenshot,
        /// Has the model score the picture against the request.
        #[concurrency(4)]
        judge,
        /// Sorts by score.
        rank,
        /// Writes the HTML and JSON reports.
        report,
    }

    START -> pull;
    pull -> if state.files.is_empty() { END } else { scan };
    scan -> for design in state.candidates.clone() { screenshot -> judge } -> rank -> report -> END;
}

#[derive(clap::Args)]
struct Options {
    /// A folder of NAME.html files, each with its request in NAME.txt or NAME.md
    #[arg(long, value_name = "DIR", default_value = ".")]
    designs: PathBuf,
    #[command(flatten)]
    model: ModelArgs,
    /// Where the report's folder is made
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// Chromium or Chrome: a name on PATH, or an absolute path
    #[arg(long, value_name = "PROGRAM", default_value = "chromium")]
    browser: String,
    /// Reject a design that takes longer than this to render
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    render_timeout: u64,
}

#[derive(clap::Args)]
struct Input {
    /// Take the designs saved on this day [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<Date>,
}

async fn tools(options: Options) -> anyhow::Result<Tools> {
    let Options { designs, model, out, browser, render_timeout } = options;
    designs.read_dir().with_context(|| format!("cannot read the folder {}", designs.display()))?;
    Ok(Tools { llm: model.llm()?, browser: Browser::new(browser, render_timeout), designs, out })
}

fn designs_of(date: Date) -> TriageUpdate {
    Triage::update().date(date.to_string())
}

fn main() -> ExitCode {
    Console::<TriageGraph, Options>::new("triage", tools)
        .input(|Input { date }, _| Ok(date.map(designs_of).unwrap_or_default()))
        // In the morning, when the day before can get no more designs.
        .trigger(Trigger::cron("daily", "0 6 * * *", "local", || {
            designs_of(ZonedDateTime::now().date() - 1.day())
        }))
        .summary(|state| match state.files.len() {
            0 => format!("No design was saved on {}.", state.date),
            _ => format!(
                "{} ranked and {} rejected. The report goes in {}",
                state.ranking.len(),
                state.rejected.len(),
                state.output.display()
            ),
        })
        .main()
}
