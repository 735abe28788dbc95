//! Why an operation was not carried out, in words for someone who operates a graph.

use std::fmt;

use graph_runtime::{Error, Status, store::StoreError};
use serde::{Deserialize, Serialize};

pub(crate) type Outcome<T> = Result<T, Failure>;

/// The same object reaches `--json` and HTTP.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) error: String,
    pub(crate) code: Code,
    /// The field or key that was unknown or of the wrong type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) field: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Code {
    /// The request or command could not be read at all.
    Malformed,
    Unauthorized,
    Forbidden,
    NotFound,
    Busy,
    Stale,
    /// The thread is not where the operation needs it to be.
    Conflict,
    TooLarge,
    Invalid,
    BadAnswer,
    /// Another process has the store, or had it and ended before it replied.
    Unavailable,
    /// The process takes no more work. The request may be made again.
    Stopping,
    Internal,
}

impl Code {
    pub(crate) fn because(self, cause: impl fmt::Display) -> Failure {
        // The alternate form puts an `anyhow` error's causes on the same line.
        Failure { error: format!("{cause:#}"), code: self, field: None }
    }
}

impl Failure {
    pub(crate) fn in_field(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    pub(crate) fn stopping() -> Self {
        Code::Stopping.because("the process that holds the store is stopping")
    }

    pub(crate) fn unknown_thread(id: &str) -> Self {
        Code::NotFound.because(format_args!("there is no thread {id:?}"))
    }

    pub(crate) fn not_at_pause(status: Status) -> Self {
        Code::Conflict.because(match status {
            Status::Paused => {
                "the thread waits on a question, not for approval; `answer` it".into()
            }
            status => format!("the thread is {status}, and does not wait for approval"),
        })
    }

    pub(crate) fn stale(seen: u64, current: u64) -> Self {
        Code::Stale.because(format_args!(
            "the thread has moved on from step {seen} to step {current}; look at it again"
        ))
    }

    pub(crate) fn question_not_open(question: &str) -> Self {
        Code::Conflict.because(format_args!(
            "question {question:?} is not open: it is unknown, answered or past its deadline"
        ))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match &error {
            // The runtime's own words for these name its methods.
            Error::UnknownThread(id) => return Self::unknown_thread(id),
            Error::NotPaused(status) => return Self::not_at_pause(*status),
            Error::Stale { seen, current } => return Self::stale(*seen, *current),
            Error::UnknownQuestion(id) => return Self::question_not_open(id),
            Error::Unfinished(Status::Paused) => {
                return Code::Conflict.because(
                    "the thread is paused and takes no new input; `approve`, `reject`, `answer` \
                     or `cancel` it",
                );
            }
            Error::UnknownStep(_) => Code::NotFound,
            Error::Busy(_) => Code::Busy,
            Error::ThreadExists(_)
            | Error::ApprovalInUse(_)
            | Error::WrongGraph { .. }
            | Error::Unfinished(_)
            | Error::Changed(_)
            | Error::Cancelled => Code::Conflict,
            Error::BadAnswer { .. } => Code::BadAnswer,
            Error::Merge(merge) => return Code::Invalid.because(&error).in_field(merge.field),
            Error::InvalidId | Error::Unstorable(_) | Error::Transfer(_) => Code::Invalid,
            _ => Code::Internal,
        };
        code.because(error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::InUse { .. } => Code::Unavailable.because(error),
            StoreError::Invalid(_) => Code::Invalid.because(error),
            _ => Code::Internal.because(error),
        }
    }
}
