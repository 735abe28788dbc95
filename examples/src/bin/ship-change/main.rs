//! Takes a change from a request to a pull request, which a person approves first.

mod nodes;
mod pull_request;

use std::{num::NonZeroU32, process::ExitCode};

use graph_agents::{coding::Conversation, git::Worktree};
use graph_console::Console;
use graph_examples::{TestCommand, Workshop, WorkshopOptions, not_blank};
use graph_runtime::prelude::*;
use nodes::{implement, setup, simplify, undo_simplify, verify};

#[state]
struct Change {
    request: String,
    test: TestCommand,
    #[default(3)]
    max_rounds: u32,
    #[default("origin".into())]
    remote: String,
    #[reset]
    worktree: Worktree,
    /// The implementer's.
    #[reset]
    conversation: Option<Conversation>,
    /// The pull request's title.
    #[reset]
    title: String,
    /// The pull request's text.
    #[reset]
    description: String,
    /// Whether the last verification passed.
    #[reset]
    verified: bool,
    /// The last commit that passed. No other is ever pushed.
    #[reset]
    commit: String,
    /// The commits that approving would publish.
    #[reset]
    unpushed: String,
    /// What the tests, the reviewer or the person want changed.
    #[reset]
    feedback: String,
    #[reset]
    approved: bool,
    #[reset]
    url: Option<String>,
}

graph! {
    /// Takes a change from a request to a pull request, which a person approves first.
    enum ShipChange(state: Change, workshop: Workshop) {
        /// Makes a worktree, and makes sure that a pull request can be opened.
        setup,
        /// Makes the change or acts on feedback, always in the same conversation, and commits.
        #[max_visits(state.max_rounds, per = approval, else = END)]
        #[retry(1)]
        implement,
        /// Runs the tests, then asks a separate agent for a review.
        #[retry(1)]
        verify,
        /// Makes the change plainer, with the same behaviour.
        #[retry(1)]
        simplify,
        /// Verifies the simpler version.
        #[retry(1)]
        verify_again = verify,
        /// Goes back to the version that passed.
        undo_simplify,
        /// Waits for a person.
        #[pause]
        approval = _,
        /// Pushes the verified commit, and opens the pull request.
        #[approved_by(approval)]
        #[requires(verify_again)]
        pull_request = pull_request::open,
    }

    START -> setup -> implement -> verify;
    verify -> if state.verified { simplify } else { implement };
    simplify -> verify_again;
    verify_again -> if state.verified { approval } else { undo_simplify };
    undo_simplify -> approval;
    approval -> if state.approved { pull_request } else { implement };
    pull_request -> END;
}

#[derive(clap::Args)]
struct Input {
    /// The change to make
    #[arg(value_parser = not_blank)]
    request: String,
    #[command(flatten)]
    test: TestCommand,
    /// How often the agent may try before it gives up
    #[arg(long, value_name = "N", default_value = "3")]
    max_rounds: NonZeroU32,
    /// Where to push
    #[arg(long, value_name = "NAME", default_value = "origin")]
    remote: String,
}

fn summary(state: &Change) -> String {
    let Change { title, remote, unpushed, feedback, commit, worktree, .. } = state;
    let (folder, base) = (worktree.path.display(), &worktree.base);
    match &state.url {
        Some(url) => format!("The pull request is {url}"),
        None if state.verified => format!(
            "Title: {title}\nApproving pushes these commits to {remote}:\n{unpushed}\n\
             To read them: git diff {base} {commit}"
        ),
        None => format!("Not verified, and nothing is pushed. The work is in {folder}\n{feedback}"),
    }
}

fn main() -> ExitCode {
    Console::<ShipChange, WorkshopOptions>::new("ship-change", Workshop::open)
        .input(|Input { request, test, max_rounds, remote }, _| {
            Ok(Change::update()
                .request(request)
                .test(test)
                .max_rounds(max_rounds.get())
                .remote(remote))
        })
        .document("description")
        .summary(summary)
        .main()
}
