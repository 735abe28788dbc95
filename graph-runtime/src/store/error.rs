//! How a store fails.

use std::fmt;

/// Why a store could not do what was asked.
#[derive(Debug)]
#[non_exhaustive]
pub enum StoreError {
    /// Another writer holds the thread.
    Busy,
    /// This writer's claim was taken over, or has expired.
    Fenced,
    /// Some of the records asked for are not there.
    Missing,
    /// The disk, the database or the way to it failed.
    Backend(Box<dyn std::error::Error + Send + Sync>),
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Busy => f.write_str("another writer holds the thread"),
            Self::Fenced => f.write_str("another writer has taken the thread over"),
            Self::Missing => f.write_str("some of the thread's records are missing"),
            Self::Backend(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for StoreError {}
