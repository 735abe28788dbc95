//! Researches a question by subtopics, all at once, until a reviewer finds no gap.

mod nodes;

use std::process::ExitCode;

use graph_console::Console;
use graph_examples::{Library, LibraryOptions, not_blank};
use graph_runtime::prelude::*;
use nodes::{gather, not_researched, plan, report, review, take_notes};
use serde::{Deserialize, Serialize};

#[state]
struct Study {
    question: String,
    /// What this round's researchers search for.
    subtopics: Vec<String>,
    #[reducer(append)]
    #[reset]
    notes: Vec<Note>,
    /// The subtopics that gave no note, each with the reason.
    #[reducer(union)]
    #[reset]
    dead_ends: Vec<String>,
    /// What could not be searched, such as a file that is not text.
    #[reducer(union)]
    #[reset]
    warnings: Vec<String>,
    /// What the reviewer still misses.
    #[reset]
    gaps: Vec<String>,
    /// The result, in Markdown.
    #[reset]
    report: String,
}

/// What one researcher learned.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Note {
    subtopic: String,
    text: String,
    sources: Vec<String>,
}

graph! {
    /// Researches a question by subtopics, all at once, until a reviewer finds no gap.
    enum DeepResearch(state: Study, library: Library) {
        /// Splits the question, or later its gaps, into subtopics.
        #[max_visits(3, else = report)]
        plan,
        /// Searches for one subtopic.
        #[concurrency(3)]
        #[fallback(not_researched)]
        gather,
        /// Sums up what the passages say about it.
        #[concurrency(3)]
        take_notes,
        /// Names what the notes leave unanswered.
        review,
        /// Writes the answer, with its sources and any gaps that remain.
        report,
    }

    START -> plan -> for subtopic in state.subtopics.clone() { gather -> take_notes } -> review;
    review -> if state.gaps.is_empty() { report } else { plan };
    report -> END;
}

#[derive(clap::Args)]
struct Input {
    /// What to find out
    #[arg(value_parser = not_blank)]
    question: String,
}

fn main() -> ExitCode {
    Console::<DeepResearch, LibraryOptions>::new("deep-research", Library::open)
        .input(|input: Input, _| Ok(Study::update().question(input.question)))
        .document("report")
        .main()
}
