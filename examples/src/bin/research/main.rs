//! Researches a topic, and publishes a cited draft once a person has approved it.

mod coverage;
mod draft;
mod finding;
mod model;
mod nodes;
mod offline;
mod publish;
mod select;
mod tools;

use std::process::ExitCode;

use anyhow::ensure;
use graph_console::Console;
use graph_runtime::prelude::*;

use crate::{
    finding::Finding,
    nodes::{critique, plan, publish, search, search_failed, write},
    tools::{Options, Tools},
};

const GOOD_SCORE: u8 = 8;
const MAX_TOPIC_CHARS: usize = 2000;

#[state]
struct Research {
    topic: String,
    /// Who writes: `offline`, or `model` and its name.
    mode: String,
    /// What the next round searches for: the plan, and then what the critique found missing.
    #[reset]
    queries: Vec<String>,
    /// Every passage found, each once.
    #[reducer(append)]
    #[reset]
    findings: Vec<Finding>,
    /// How many of the findings came in the last round.
    #[reset]
    new_findings: usize,
    /// Searches that failed or found nothing, and files that could not be read.
    #[reducer(union)]
    #[reset]
    problems: Vec<String>,
    #[reset]
    draft: String,
    /// From 0 to 10.
    #[reset]
    score: u8,
    /// The reason for the score.
    #[reset]
    critique: String,
    /// Rounds of search so far.
    #[reducer(sum)]
    #[reset]
    attempts: u32,
    /// What the reviewer said at each rejection.
    #[reducer(append)]
    #[reset]
    feedback: Vec<String>,
    #[reset]
    approved: bool,
    /// The file that the draft was written to.
    #[reset]
    published: Option<String>,
}

graph! {
    /// Researches a topic, and publishes a cited draft once a person has approved it.
    enum ResearchGraph(state: Research, tools: Tools) {
        /// Turns the topic, and any feedback, into queries.
        plan,
        /// Runs the queries, and keeps the passages that are new.
        #[max_visits(3, per = human_review, else = human_review)]
        #[timeout(300s)]
        #[fallback(search_failed)]
        search,
        /// Drafts an answer from the findings, naming their sources.
        write,
        /// Scores the draft, and says what to search for next.
        critique,
        /// A person approves, edits or rejects the draft.
        #[pause]
        human_review = _,
        /// Writes the draft to a file named after the thread.
        #[approved_by(human_review)]
        publish,
    }

    START -> plan -> search -> write -> critique;
    critique -> match route_after_critique(state) {
        Route::Review => human_review,
        Route::Revise => search,
    };
    human_review -> if state.approved { publish } else { plan };
    publish -> END;
}

enum Route {
    Review,
    Revise,
}

fn route_after_critique(state: &Research) -> Route {
    if state.score >= GOOD_SCORE { Route::Review } else { Route::Revise }
}

#[derive(clap::Args)]
struct Input {
    /// What to find out
    #[arg(allow_hyphen_values = true)]
    topic: String,
}

fn start(Input { topic }: Input, options: &Options) -> anyhow::Result<ResearchUpdate> {
    ensure!(!topic.trim().is_empty(), "the topic is empty");
    ensure!(
        topic.chars().count() <= MAX_TOPIC_CHARS,
        "the topic is over {MAX_TOPIC_CHARS} characters"
    );
    options.check()?;
    Ok(Research::update().topic(topic))
}

fn progress(node: ResearchGraph, written: &Research) -> Option<String> {
    match node {
        ResearchGraph::Plan => Some(format!("{}, looking for {:?}", written.mode, written.queries)),
        ResearchGraph::Search => Some(format!("{} new passages", written.new_findings)),
        ResearchGraph::Write => Some(format!("{} words", written.draft.split_whitespace().count())),
        ResearchGraph::Critique => Some(format!("{}/10. {}", written.score, written.critique)),
        ResearchGraph::HumanReview => None,
        ResearchGraph::Publish => written.published.clone(),
    }
}

fn summary(state: &Research) -> String {
    let Research { score, attempts, mode, critique, .. } = state;
    let mut lines = vec![format!("Score {score}/10 in round {attempts} ({mode}). {critique}")];
    lines.extend(state.problems.iter().map(|problem| format!("Note: {problem}")));
    lines.extend(state.published.iter().map(|path| format!("Published to {path}")));
    lines.join("\n")
}

fn main() -> ExitCode {
    Console::<ResearchGraph, Options>::new("research", Tools::new)
        .input(start)
        .document("draft")
        .reject(|_, feedback| Research::update().approved(false).feedback(vec![feedback.into()]))
        .progress(progress)
        .summary(summary)
        .main()
}
