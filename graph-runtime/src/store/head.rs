//! What a store knows about a thread without reading its records.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

/// Where a thread stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It has work to do. If no run is active it was interrupted, and `recover` continues it.
    Running,
    /// It waits for a person, at a `#[pause]` or on a question.
    Paused,
    /// It waits only for a deadline.
    Sleeping,
    /// A node, edge or merge failed. `recover` tries again.
    Failed,
    /// It reached `END`.
    Done,
    /// It was cancelled, and keeps its state.
    Cancelled,
}

impl Status {
    /// Every status.
    pub const ALL: [Self; 6] =
        [Self::Running, Self::Paused, Self::Sleeping, Self::Failed, Self::Done, Self::Cancelled];

    /// The name in JSON and on the command line.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Sleeping => "sleeping",
            Self::Failed => "failed",
            Self::Done => "done",
            Self::Cancelled => "cancelled",
        }
    }

    /// Whether `invoke` may start another turn.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A thread's summary, replaced by every append. Times are milliseconds since the Unix epoch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The graph that the thread belongs to.
    pub graph: Cow<'static, str>,
    /// Random, and tells this thread from a deleted one that had its id.
    pub nonce: u64,
    /// Where it stands.
    pub status: Status,
    /// The node that runs next.
    pub next: Option<Cow<'static, str>>,
    /// The number of its latest step.
    pub step: u64,
    /// When it was last written.
    pub updated_ms: u64,
    /// Its earliest deadline.
    pub due_ms: Option<u64>,
    /// The number of its oldest record.
    pub start: u64,
    /// The number of the record from which loading starts.
    pub base: u64,
    /// One more than the number of its newest record.
    pub end: u64,
}

/// A thread in a listing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ThreadInfo {
    /// The thread's id.
    pub id: String,
    /// Its summary.
    pub head: Head,
    /// Whether a writer holds it now.
    pub active: bool,
}

/// Which threads to list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Filter {
    /// Every thread.
    All,
    /// Those with this status.
    Status(Status),
    /// Those whose [`Head::due_ms`] is at or before this time.
    DueBy(u64),
}
