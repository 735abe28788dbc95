//! Where threads are kept.
//!
//! A store holds, for each thread, a [`Head`] and a log of numbered records whose bytes it never
//! looks into. Beside the threads it holds one ordered map of bytes, which backs `memory()`.

mod checks;
mod claims;
#[cfg(feature = "conformance")]
pub mod conformance;
mod disk;
mod error;
mod head;
mod memory;
mod pointer;
mod records;

use std::{ops::Range, sync::Arc};

pub use async_trait::async_trait;
pub use checks::{MAX_ID_BYTES, check_append, check_id};
pub use claims::{Claim, Claims, Writing};
pub use disk::SledStore;
pub use error::StoreError;
pub use head::{Filter, Head, Status, ThreadInfo};
pub use memory::MemoryStore;
pub use records::Records;

use crate::lock;

/// The result of a store's methods.
pub type StoreResult<T> = Result<T, StoreError>;

/// Durable storage for threads.
///
/// Thread ids are any text of 1 to 512 bytes, NUL and `/` included, and are compared and ordered
/// as bytes. Readers take no claim, and see a write only once it is durable.
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// Makes the caller the thread's only writer, and gives its head if it exists.
    ///
    /// The head includes every write that an earlier writer will ever land, even one whose future
    /// was dropped. Claiming stores nothing that a reader can see.
    async fn claim(
        &self,
        thread: &str,
        mode: ClaimMode,
    ) -> StoreResult<(Arc<dyn Writer>, Option<Head>)>;

    /// The thread's head, if it exists.
    async fn head(&self, thread: &str) -> StoreResult<Option<ThreadInfo>>;

    /// Exactly the records with these numbers.
    ///
    /// If any is absent, because the thread was pruned or deleted since its head was read, the
    /// error is [`StoreError::Missing`].
    async fn read(&self, thread: &str, records: Range<u64>) -> StoreResult<Records>;

    /// Up to `limit` threads that match, in order of id, starting after the id `after`.
    ///
    /// The cost follows the threads that match, not all those stored.
    async fn list(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> StoreResult<Vec<ThreadInfo>>;

    /// The shared value under `key`.
    async fn get(&self, key: &[u8]) -> StoreResult<Option<Vec<u8>>>;

    /// Durably sets the shared value under `key`, or removes it.
    async fn set(&self, key: &[u8], value: Option<&[u8]>) -> StoreResult<()>;

    /// Every shared key that starts with `prefix`, in order, with its value.
    async fn scan(&self, prefix: &[u8]) -> StoreResult<Vec<(Vec<u8>, Vec<u8>)>>;
}

/// What [`Store::claim`] does when the thread already has a writer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClaimMode {
    /// Fail at once with [`StoreError::Busy`], unless that writer is
    /// [winding down](Writer::wind_down): then wait for it.
    Refuse,
    /// Fence that writer, give it up to a second to let go, and take its place.
    TakeOver,
}

/// The right to write one thread. Dropping it gives the claim up, once its writes have ended.
#[async_trait]
pub trait Writer: Send + Sync {
    /// A number greater than that of every earlier claim of this thread, deleted or not.
    fn epoch(&self) -> u64;

    /// Stores `records` and `head`, all or nothing, and returns once they are durable.
    ///
    /// The records take the numbers just below `head.end`, which continue the log without a gap;
    /// a new thread's begin at `head.start`. When `head.start` rises, the records below it go.
    /// A writer that has lost its claim gets [`StoreError::Fenced`] and changes nothing.
    /// The runner makes one call at a time.
    async fn append(&self, records: &Records, head: &Head) -> StoreResult<()>;

    /// Removes the thread's head and records, under the same rules as [`append`](Self::append).
    async fn delete(&self) -> StoreResult<()>;

    /// Returns when the claim has been lost, so that the run can stop in the middle of a node.
    async fn fenced(&self);

    /// Says that the run was abandoned, and that this writer is about to be dropped.
    fn wind_down(&self);

    /// Gives the claim up, and returns when anyone else can take it.
    async fn release(&self);
}
