//! Why a call on a thread failed, and what to do about it.

use std::fmt;

use crate::{
    MergeError, NodeError, Status,
    store::{MAX_ID_BYTES, StoreError},
};

/// The result of a call on a [`Runner`](crate::Runner) or a [`Thread`](crate::Thread).
pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The message says what to call instead.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The thread id is empty, or longer than 512 bytes.
    InvalidId,
    /// No thread has this id.
    UnknownThread(String),
    /// A thread with this id already exists.
    ThreadExists(String),
    /// A run is active on the thread with this id.
    Busy(String),
    /// The thread belongs to another graph.
    WrongGraph {
        /// The graph that wrote the thread.
        stored: String,
        /// The graph that tried to open it.
        opened: &'static str,
    },
    /// `invoke` was called on a thread that is still at work, or waiting.
    Unfinished(Status),
    /// `resume` was called on a thread that is not at a `#[pause]`.
    NotPaused(Status),
    /// An edit would send the thread back to this pause, and lose work that it has approved.
    ApprovalInUse(&'static str),
    /// The thread has moved on from the step that the caller saw.
    Stale {
        /// The step that the caller saw.
        seen: u64,
        /// The thread's step.
        current: u64,
    },
    /// The thread's history has no such step.
    UnknownStep(u64),
    /// No open question has this id.
    UnknownQuestion(String),
    /// The answer is not of the type that the node asked for. The question stays open.
    BadAnswer {
        /// The question's key.
        key: String,
        /// Why it did not decode.
        reason: String,
    },
    /// A node returned an error, timed out or panicked. The thread is [`Status::Failed`].
    Node {
        /// The node's name.
        node: &'static str,
        /// The item that it worked on, in a `for` block.
        item: Option<usize>,
        /// What went wrong.
        error: NodeError,
    },
    /// An edge could not be followed. The update before it is kept.
    Edge {
        /// The node that the edge leaves, or `START`.
        from: &'static str,
        /// What went wrong.
        reason: String,
    },
    /// A node with no `else` reached its `#[max_visits]`.
    Limit {
        /// The node's name.
        node: &'static str,
        /// Its limit.
        visits: u64,
    },
    /// Two branches or items replaced one field. Nothing was merged.
    Conflict {
        /// The field.
        field: &'static str,
        /// The earlier writer.
        first: String,
        /// The later writer.
        second: String,
    },
    /// A reducer refused a write. Nothing was merged.
    Merge(MergeError),
    /// A value could not be stored, or could not have been read back.
    Unstorable(String),
    /// The code no longer fits what the thread has stored. The text names what changed.
    Changed(String),
    /// What is stored is damaged, or in a newer format.
    Unreadable(String),
    /// The run was stopped: its thread was cancelled, deleted or taken over.
    Cancelled,
    /// The call would run the graph, and its runner was made without services.
    NoDeps,
    /// An export could not be written or read.
    Transfer(String),
    /// The store failed.
    Store(StoreError),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidId => write!(f, "a thread id must take 1 to {MAX_ID_BYTES} bytes"),
            Self::UnknownThread(id) => write!(f, "there is no thread {id:?}; `invoke` starts one"),
            Self::ThreadExists(id) => {
                write!(f, "thread {id:?} already exists; pick another id, or `delete` it")
            }
            Self::Busy(id) => {
                write!(f, "a run is active on thread {id:?}; wait for it, or `cancel` it")
            }
            Self::WrongGraph { stored, opened } => write!(
                f,
                "the thread belongs to the graph `{stored}`, not `{opened}`; \
                 if the graph was renamed, put #[alias({stored:?})] on its enum"
            ),
            Self::Unfinished(status) => {
                write!(
                    f,
                    "the thread is {status} and takes no new input; {}, or `cancel` it",
                    way_on(*status)
                )
            }
            Self::NotPaused(Status::Paused) => {
                f.write_str("the thread waits on a question, not at a pause; `answer` it")
            }
            Self::NotPaused(status) => {
                write!(f, "the thread is {status}, not at a pause; {}", way_on(*status))
            }
            Self::ApprovalInUse(pause) => write!(
                f,
                "part of what `{pause}` approved is done, and after an edit it would be done again; \
                 `recover` to finish it, or `restart_step` to forget it and then `update`"
            ),
            Self::Stale { seen, current } => {
                write!(
                    f,
                    "the thread is at step {current}, not step {seen}; look at a new `snapshot` first"
                )
            }
            Self::UnknownStep(step) => {
                write!(f, "the thread has no step {step}; `history` lists those it keeps")
            }
            Self::UnknownQuestion(id) => write!(
                f,
                "question {id:?} is not open: it is unknown, answered or past its deadline; \
                 `snapshot` lists the open ones"
            ),
            Self::BadAnswer { key, reason } => {
                write!(f, "that does not answer {key:?}: {reason}; `answer` again")
            }
            Self::Node { node, item, error } => {
                write!(
                    f,
                    "node {} failed: {error}; `recover` runs it again",
                    task_name(node, *item)
                )
            }
            Self::Edge { from, reason } => {
                write!(f, "the edge out of `{from}` failed: {reason}; `recover` follows it again")
            }
            Self::Limit { node, visits } => write!(
                f,
                "node `{node}` reached its limit of {visits} visits; \
                 `update` the state and `recover`, or `cancel` the thread"
            ),
            Self::Conflict { field, first, second } => write!(
                f,
                "{first} and {second} both replace `{field}`, so nothing was merged; \
                 give the field a reducer or one writer, \
                 then `restart_step` and `recover` to run the whole block again"
            ),
            Self::Merge(error) => write!(f, "{error}; nothing was merged"),
            Self::Unstorable(reason) => write!(f, "cannot store {reason}"),
            Self::Changed(what) => {
                write!(f, "the code has changed since the thread was stored: {what}")
            }
            Self::Unreadable(reason) => write!(f, "cannot read the thread: {reason}"),
            Self::Cancelled => f.write_str(
                "the run stopped, because its thread was cancelled, deleted or taken over",
            ),
            Self::NoDeps => f.write_str("the runner has no services; give them with `with_deps`"),
            Self::Transfer(reason) => f.write_str(reason),
            Self::Store(error) => write!(f, "the store failed: {error}"),
        }
    }
}

fn way_on(status: Status) -> &'static str {
    match status {
        Status::Paused => "`resume` it or `answer` its question",
        Status::Running | Status::Failed => "`recover` it",
        Status::Sleeping => "`recover` it after its deadline",
        Status::Done | Status::Cancelled => "`invoke` starts another turn",
    }
}

/// A node in a message, with its item if it has one.
pub(crate) fn task_name(node: &str, item: Option<usize>) -> String {
    match item {
        Some(item) => format!("`{node}` (item {item})"),
        None => format!("`{node}`"),
    }
}

impl std::error::Error for Error {}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Fenced => Self::Cancelled,
            error => Self::Store(error),
        }
    }
}

impl Error {
    pub(crate) fn unstorable(what: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self::Unstorable(format!("{what}: {reason}"))
    }

    pub(crate) fn damaged(reason: impl fmt::Display) -> Self {
        Self::Unreadable(format!("a record is damaged ({reason})"))
    }

    /// The text that history keeps.
    pub(crate) fn summary(&self) -> String {
        match self {
            Self::Node { error, .. } => error.summary(),
            other => crate::node_error::shorten(other.to_string()),
        }
    }
}
