//! Improves one number, for ever: edit, run, measure, then keep or revert.

mod nodes;
mod program;
mod results;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Context as _;
use graph_agents::{coding::Conversation, git::Worktree};
use graph_console::{Console, read_text};
use graph_examples::{Workshop, WorkshopOptions};
use graph_runtime::prelude::*;
use nodes::{baseline, edit, keep, measure, revert, setup};
use program::Program;
use results::Trial;

#[state]
struct Research {
    /// Read once, so that the agent cannot change its own rules.
    program: Program,
    /// The log, `results.tsv`.
    results: PathBuf,
    max_experiments: Option<u64>,
    #[reset]
    worktree: Worktree,
    #[reset]
    conversation: Option<Conversation>,
    /// The experiment under way, or the last one.
    #[reset]
    trial: Trial,
    /// The trial that the branch is at between experiments.
    #[reset]
    best: Trial,
    #[reducer(sum)]
    #[reset]
    experiments: u64,
}

impl Research {
    fn goes_on(&self) -> bool {
        self.best.metric.is_some()
            && self.max_experiments.is_none_or(|limit| self.experiments < limit)
    }

    fn improved(&self) -> bool {
        self.trial
            .metric
            .zip(self.best.metric)
            .is_some_and(|(new, best)| self.program.prefers(new, best))
    }
}

graph! {
    /// Improves one number, for ever: edit, run, measure, then keep or revert.
    enum Autoresearch(state: Research, workshop: Workshop) {
        /// Makes a worktree and a branch.
        setup,
        /// Measures the code as it is. If that crashes, there is nothing to improve on.
        baseline,
        /// Tries one idea, and commits it.
        #[unbounded]
        #[retry(3)]
        edit,
        /// Runs the experiment within its time limit, and reads the metric.
        measure,
        /// Logs the trial as the new best.
        keep,
        /// Logs the trial, and puts the branch back to the best one.
        revert,
    }

    START -> setup -> baseline;
    baseline -> if state.goes_on() { edit } else { END };
    edit -> measure;
    measure -> if state.improved() { keep } else { revert };
    keep -> if state.goes_on() { edit } else { END };
    revert -> if state.goes_on() { edit } else { END };
}

#[derive(clap::Args)]
struct Input {
    /// The settings, and the instructions for the agent
    #[arg(default_value = "program.md")]
    program: PathBuf,
    /// The log of the experiments. An existing one is added to
    #[arg(long, value_name = "FILE", default_value = "results.tsv")]
    results: PathBuf,
    /// Stop after this many experiments
    #[arg(long, value_name = "N")]
    max_experiments: Option<u64>,
}

fn start(input: Input, _: &WorkshopOptions) -> anyhow::Result<ResearchUpdate> {
    let program =
        read_text(&input.program)?.parse().with_context(|| input.program.display().to_string())?;
    let update = Research::update().program(program).max_experiments(input.max_experiments);
    Ok(update.results(std::path::absolute(input.results)?))
}

fn summary(state: &Research) -> String {
    let Research { program, experiments, worktree, .. } = state;
    match state.best.metric {
        Some(best) => {
            format!(
                "Best {} after {experiments} experiments: {best}, on branch {}",
                program.metric, worktree.branch
            )
        }
        None => format!("There is no baseline. {}", state.trial.problem),
    }
}

fn main() -> ExitCode {
    Console::<Autoresearch, WorkshopOptions>::new("autoresearch", Workshop::open)
        .input(start)
        .document("results")
        .summary(summary)
        .main()
}
