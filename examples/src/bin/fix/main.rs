//! Finds problems in a repository, fixes them, and commits only what is verified.

mod nodes;

use std::process::ExitCode;

use graph_agents::{coding::Conversation, git::Worktree};
use graph_console::Console;
use graph_examples::{TestCommand, Workshop, WorkshopOptions, not_blank};
use graph_runtime::prelude::*;
use nodes::{commit, fix, give_up, preflight, scan, verify};
use serde::{Deserialize, Serialize};

#[state]
struct Repair {
    /// What to look for.
    focus: String,
    test: TestCommand,
    #[reset]
    worktree: Worktree,
    /// How the tests failed before any fix, if they did.
    #[reset]
    failure: Option<String>,
    #[reset]
    findings: Vec<String>,
    /// The fixer's.
    #[reset]
    conversation: Option<Conversation>,
    #[reset]
    outcome: Option<Outcome>,
    /// Why the outcome is what it is.
    #[reset]
    reason: String,
    #[reset]
    commit: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    PreflightFailed,
    NothingFound,
    NotFixed,
    Exhausted,
    Unverifiable,
    Fixed,
}

graph! {
    /// Finds problems in a repository, fixes them, and commits only what is verified.
    enum FixGraph(state: Repair, workshop: Workshop) {
        /// Makes a worktree, and makes sure that the tests can run in it.
        preflight,
        /// Lists the problems, changing nothing.
        #[retry(1)]
        scan,
        /// Fixes them, always in the same conversation.
        #[max_visits(3, else = give_up)]
        #[retry(1)]
        fix,
        /// Runs the tests, then asks a separate agent whether each problem is gone.
        #[retry(1)]
        verify,
        /// Commits the fixes to the branch, and removes the worktree.
        #[requires(verify)]
        commit,
        /// Leaves the last attempt in the worktree, uncommitted.
        give_up,
    }

    START -> preflight;
    preflight -> if state.outcome == Some(Outcome::PreflightFailed) { END } else { scan };
    scan -> if state.findings.is_empty() { END } else { fix };
    fix -> verify;
    verify -> match state.outcome {
        Some(Outcome::Fixed) => commit,
        Some(Outcome::NotFixed) => fix,
        _ => END,
    };
    commit -> END;
    give_up -> END;
}

#[derive(clap::Args)]
struct Input {
    /// What to look for
    #[arg(default_value = "bugs", value_parser = not_blank)]
    focus: String,
    #[command(flatten)]
    test: TestCommand,
}

fn summary(state: &Repair) -> String {
    let worktree = &state.worktree;
    let uncommitted = format!("Nothing is committed. See {}", worktree.path.display());
    match state.outcome {
        Some(Outcome::PreflightFailed) => "The preflight failed.".to_owned(),
        Some(Outcome::NothingFound) => "Nothing was found.".to_owned(),
        Some(Outcome::Exhausted) => format!("Three rounds were not enough. {uncommitted}"),
        Some(Outcome::Unverifiable) => format!("The fixes cannot be verified. {uncommitted}"),
        _ if state.commit.is_some() => format!("The fixes are on branch {}.", worktree.branch),
        _ => "Nothing is committed yet.".to_owned(),
    }
}

fn main() -> ExitCode {
    Console::<FixGraph, WorkshopOptions>::new("fix", Workshop::open)
        .input(|input: Input, _| Ok(Repair::update().focus(input.focus).test(input.test)))
        .document("reason")
        .summary(summary)
        .main()
}
