//! Failures on disk, before they are given the folder's name.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

use super::folder::FORMAT;
use crate::store::StoreError;

pub(super) type Outcome<T> = Result<T, Fault>;

/// `Clone`, since one failed sync fails every write that shared it.
#[derive(Debug, Clone)]
pub(super) enum Fault {
    InUse(Option<u32>),
    NotAStore,
    NewerFormat(u32),
    Damaged(String),
    Invalid(String),
    Io(io::ErrorKind, String),
}

impl Fault {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub(super) fn lost_commits() -> Self {
        Self::damaged("its database has lost commits")
    }

    pub(super) fn closed() -> Self {
        io::Error::other("it has been closed").into()
    }

    pub(super) fn at(self, folder: &Path) -> StoreError {
        let folder = folder.to_owned();
        match self {
            Self::InUse(pid) => StoreError::InUse { folder, pid },
            Self::NotAStore => StoreError::NotAStore { folder },
            Self::NewerFormat(found) => {
                let store = folder.display().to_string();
                StoreError::NewerFormat { store, found, supported: FORMAT }
            }
            Self::Damaged(cause) => StoreError::Damaged { folder, cause },
            Self::Invalid(cause) => StoreError::Invalid(cause),
            Self::Io(kind, cause) => StoreError::Io { folder, error: io::Error::new(kind, cause) },
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error.kind(), error.to_string())
    }
}

impl From<sled::Error> for Fault {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
            sled::Error::Corruption { .. } => Self::damaged("a checksum does not match"),
            other => Self::damaged(other),
        }
    }
}

/// Runs `work`, in which sled may meet damage with a failed assertion.
pub(super) fn contain<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Fault::damaged("sled found its files inconsistent")))
}
