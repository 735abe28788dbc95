//! How a store fails.

use std::{fmt, io, path::PathBuf};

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
    /// The call breaks the store's contract, as with an empty id or a gap in a log.
    Invalid(String),
    /// The folder is open in another process, or a second time in this one.
    InUse {
        /// The store's folder.
        folder: PathBuf,
        /// The process that has it open, if that could be read.
        pid: Option<u32>,
    },
    /// The path is a file, or a folder of other files. It was left as it was.
    NotAStore {
        /// The folder.
        folder: PathBuf,
    },
    /// A later version of this library wrote the store. It was left as it was.
    NewerFormat {
        /// The folder or database.
        store: String,
        /// The store's format.
        found: u32,
        /// The newest format that this version reads.
        supported: u32,
    },
    /// The store's files are not as they were written.
    Damaged {
        /// The store's folder.
        folder: PathBuf,
        /// What is wrong with them.
        cause: String,
    },
    /// The disk refused, as when it is full or read-only. The store works again when it does.
    Io {
        /// The store's folder.
        folder: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The database or the way to it failed.
    Backend(Box<dyn std::error::Error + Send + Sync>),
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Busy => f.write_str("another writer holds the thread"),
            Self::Fenced => f.write_str("another writer has taken the thread over"),
            Self::Missing => f.write_str("some of the thread's records are missing"),
            Self::Invalid(cause) => f.write_str(cause),
            Self::InUse { folder, pid: Some(pid) } => {
                write!(f, "the store at {} is in use by process {pid}", folder.display())
            }
            Self::InUse { folder, pid: None } => {
                write!(f, "the store at {} is in use by another process", folder.display())
            }
            Self::NotAStore { folder } => write!(
                f,
                "{} holds something other than a store; choose a new or empty folder",
                folder.display()
            ),
            Self::NewerFormat { store, found, supported } => write!(
                f,
                "the store at {store} has format {found}, and this program reads up to \
                 {supported}; use a newer version of it"
            ),
            Self::Damaged { folder, cause } => write!(
                f,
                "the store at {} is damaged: {cause}; restore the folder from a backup",
                folder.display()
            ),
            Self::Io { folder, error } => {
                write!(f, "cannot use the store at {}: {error}", folder.display())
            }
            Self::Backend(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for StoreError {}
