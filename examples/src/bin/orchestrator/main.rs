//! Hands a task to the workers that it needs, and asks the person only when it must.

mod nodes;

use std::process::ExitCode;

use graph_console::Console;
use graph_examples::{Library, LibraryOptions, not_blank};
use graph_runtime::prelude::*;
use nodes::{ask_person, critic, plan, researcher, review, writer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[state]
struct Job {
    task: String,
    #[reset]
    briefs: Briefs,
    /// What the workers and the person have said, in order.
    #[reducer(append)]
    #[reset]
    log: Vec<Entry>,
    /// The best answer so far.
    #[reset]
    result: String,
    #[reset]
    verdict: Option<Verdict>,
    /// What the reviewer wants done again, or wants to know from the person.
    #[reset]
    concern: String,
}

/// What each worker is to do. Null for a worker that is not needed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Briefs {
    /// Looks up facts with a search tool.
    researcher: Option<String>,
    /// Drafts text, plans or code.
    writer: Option<String>,
    /// Finds risks and mistakes.
    critic: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    from: String,
    asked: String,
    said: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Done,
    Rework,
    AskPerson,
}

graph! {
    /// Hands a task to the workers that it needs, and asks the person only when it must.
    enum Orchestrator(state: Job, library: Library) {
        /// Chooses the workers, and briefs each.
        #[max_visits(3, per = ask_person, else = ask_person)]
        plan,
        /// Looks up facts, searching as often as it needs to.
        researcher,
        /// Drafts text, plans or code.
        writer,
        /// Finds risks and mistakes.
        critic,
        /// Puts the work together, and judges it.
        review,
        /// Asks what only the person knows, or for help when rework gets nowhere.
        #[max_visits(3, else = END)]
        ask_person,
    }

    START -> plan -> [
        if state.briefs.researcher.is_some() { researcher },
        if state.briefs.writer.is_some() { writer },
        if state.briefs.critic.is_some() { critic },
    ] -> review;
    review -> match state.verdict {
        Some(Verdict::Done) => END,
        Some(Verdict::AskPerson) => ask_person,
        Some(Verdict::Rework) | None => plan,
    };
    ask_person -> plan;
}

#[derive(clap::Args)]
struct Input {
    /// What to get done
    #[arg(value_parser = not_blank)]
    task: String,
}

fn main() -> ExitCode {
    Console::<Orchestrator, LibraryOptions>::new("orchestrator", Library::open)
        .input(|input: Input, _| Ok(Job::update().task(input.task)))
        .document("result")
        .summary(|state| match state.verdict {
            Some(Verdict::Done) => "The reviewer accepted this.".to_owned(),
            _ => format!("The reviewer has not accepted this. {}", state.concern),
        })
        .main()
}
