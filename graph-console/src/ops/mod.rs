//! The operations on a graph's threads. The command line, HTTP and triggers all go through them.
//!
//! A [`Request`] goes to the graph's [`Service`], in this process or in the one that holds the
//! store, and the answer is one of the `views` as JSON.

mod change;
mod claims;
mod host;
mod hub;
mod locks;
mod preface;
mod service;
mod transfer;
mod typed;
mod views;
mod watch;
mod writes;

use std::path::PathBuf;

use graph_runtime::Status;
pub(crate) use host::Host;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use service::{Note, Service};
pub(crate) use transfer::Imported;
pub(crate) use typed::{Hooks, Threads, Typed};
pub(crate) use views::*;
pub(crate) use writes::Writes;

use crate::options::Given;

/// Where an operation reports what happens while it is at work.
pub(crate) type Events = tokio::sync::mpsc::Sender<Event>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    /// Gives a [`Page`]. With `preview`, each thread's state is read for its title.
    Threads {
        status: Option<Status>,
        after: Option<String>,
        limit: usize,
        preview: bool,
    },
    /// Gives a [`ThreadView`], as it is now or was after `step`.
    Show {
        thread: String,
        step: Option<u64>,
    },
    /// Gives the options that the thread remembers, or null.
    Options {
        thread: String,
    },
    /// Gives a [`History`] of the steps after `after`.
    History {
        thread: String,
        after: u64,
    },
    /// Reports the steps after `after` and all that follows, and gives the thread when it stops.
    Follow {
        thread: String,
        after: u64,
    },
    /// Gives a [`ThreadView`].
    Change(Order),
    /// Gives the new thread.
    Fork {
        thread: String,
        step: Option<u64>,
        id: Option<String>,
    },
    Prune {
        thread: String,
        keep: u64,
    },
    Delete {
        thread: String,
    },
    Export {
        file: PathBuf,
    },
    /// Gives what was [`Imported`].
    Import {
        file: PathBuf,
        /// Whether threads keep their options, which can name programs, servers and keys.
        with_options: bool,
    },
}

/// A change to one thread.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) thread: String,
    pub(crate) change: Change,
    /// Refuses the change unless the thread is still at this step.
    pub(crate) step: Option<u64>,
    /// Without any, a thread that remembers none gets the server's.
    pub(crate) options: Option<Given>,
    /// Whether a server replies when the run stops, and not as soon as the change is stored.
    pub(crate) wait: bool,
}

impl Order {
    pub(crate) fn new(thread: impl Into<String>, change: Change) -> Self {
        Self { thread: thread.into(), change, step: None, options: None, wait: false }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Invoke(Writes),
    Resume(Writes),
    /// Resumes with these edits, followed by what an approval writes.
    Approve(Writes),
    Reject {
        edits: Writes,
        feedback: String,
    },
    /// `question` is an id or a key, and may be left out when only one is open.
    Answer {
        question: Option<String>,
        answer: Value,
    },
    Recover,
    Edit(Writes),
    RestartStep,
    Cancel,
}

impl Change {
    /// Whether the graph runs on after it.
    pub(crate) fn runs(&self) -> bool {
        !matches!(self, Self::Edit(_) | Self::RestartStep | Self::Cancel)
    }
}

/// An id that sorts by time, so that listings do too.
pub(crate) fn new_thread_id() -> String {
    format!("{}-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), crate::random_hex::<4>())
}
