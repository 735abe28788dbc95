//! The store in a folder.
//!
//! A write goes to the `committer`, which turns it into changes of keys (`layout`), syncs them to
//! the `journal` and shows them to readers (`map`). A full journal is moved into sled (`tree`).
//! A large store starts sled only when it is asked for more than its `catalog` holds.

mod catalog;
mod committer;
mod fault;
mod folder;
mod journal;
mod layout;
mod map;
mod tree;

use std::{
    fmt,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::Semaphore;

use self::{
    committer::Committer,
    fault::{Fault, Outcome},
    layout::Write,
    map::{Map, View},
};
use super::{
    Claim, ClaimMode, Claims, Filter, Head, Records, Store, StoreError, StoreResult, ThreadInfo,
    Writer, Writing, async_trait,
};

/// The low bits of an epoch count claims, and the high bits how often the store was opened.
const CLAIM_BITS: u32 = 40;
/// How many reads run at once. Without a limit, a burst of runs would start a thread each.
const READERS: usize = 4;

/// Keeps threads in a folder, with [sled](https://docs.rs/sled/0.34.7). A write that has returned
/// survives a kill and a power cut.
///
/// One process has the folder open at a time. Clones share it, and dropping the last of them,
/// and of its writers, closes it before returning.
///
/// ```
/// use graph_runtime::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// let store = SledStore::open(folder.path().join("runs"))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SledStore(Arc<Shared>);

struct Shared {
    path: PathBuf,
    claims: Claims,
    committer: Committer,
    readers: Semaphore,
}

impl SledStore {
    /// Opens the store in the folder `path`, and creates it if that is absent or empty.
    ///
    /// # Errors
    ///
    /// [`StoreError::InUse`] if it is still open elsewhere after a second. Otherwise
    /// [`NotAStore`](StoreError::NotAStore), [`NewerFormat`](StoreError::NewerFormat),
    /// [`Damaged`](StoreError::Damaged) or [`Io`](StoreError::Io).
    pub fn open(path: impl AsRef<Path>) -> StoreResult<Self> {
        let path = path.as_ref();
        let path = std::path::absolute(path).map_err(|error| Fault::from(error).at(path))?;
        let committer = Committer::open(&path).map_err(|fault| fault.at(&path))?;
        let claims = Claims::after_epoch(committer.sessions << CLAIM_BITS);
        Ok(Self(Arc::new(Shared { path, claims, committer, readers: Semaphore::new(READERS) })))
    }

    /// The store's folder, as an absolute path.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    async fn view<T: Send + 'static>(
        &self,
        read: impl FnOnce(&View<'_>) -> Outcome<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.blocking(|map| map.view(read)).await
    }

    /// Runs `read` where it may wait for the disk.
    async fn blocking<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Map) -> Outcome<T> + Send + 'static,
    ) -> StoreResult<T> {
        let _turn = self.0.readers.acquire().await;
        let map = Arc::clone(&self.0.committer.map);
        let outcome = tokio::task::spawn_blocking(move || read(&map)).await;
        outcome.unwrap_or_else(|_| Err(Fault::closed())).map_err(|fault| fault.at(self.path()))
    }

    async fn commit(&self, write: Write, writing: Option<Writing>) -> StoreResult<()> {
        self.0.committer.commit(write, writing).await.map_err(|fault| fault.at(self.path()))
    }
}

fn info(view: &View<'_>, claims: &Claims, id: String) -> Outcome<Option<ThreadInfo>> {
    // A run's last commit cannot pass the view, so one that ends now does not look interrupted.
    Ok(view.head(&id)?.map(|head| ThreadInfo { active: claims.is_held(&id), id, head }))
}

impl fmt::Debug for SledStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SledStore").field(&self.path()).finish()
    }
}

#[async_trait]
impl Store for SledStore {
    async fn claim(
        &self,
        thread: &str,
        mode: ClaimMode,
    ) -> StoreResult<(Arc<dyn Writer>, Option<Head>)> {
        let claim = self.0.claims.claim(thread, mode).await?;
        let thread = Arc::clone(claim.thread());
        let head = self.view(move |view| view.head(&thread)).await?;
        Ok((Arc::new(SledWriter { claim, store: self.clone() }), head))
    }

    async fn head(&self, thread: &str) -> StoreResult<Option<ThreadInfo>> {
        let (claims, thread) = (self.0.claims.clone(), thread.to_owned());
        self.view(move |view| info(view, &claims, thread)).await
    }

    async fn read(&self, thread: &str, records: Range<u64>) -> StoreResult<Records> {
        if records.is_empty() {
            return Ok(Records::default());
        }
        let thread = thread.to_owned();
        self.view(move |view| view.records(&thread, records)).await?.ok_or(StoreError::Missing)
    }

    async fn list(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> StoreResult<Vec<ThreadInfo>> {
        let (claims, after) = (self.0.claims.clone(), after.map(str::to_owned));
        let list = move |view: &View<'_>| {
            let headless = || Fault::damaged("a listed thread has no head");
            let ids = view.ids(filter, after.as_deref(), limit)?;
            ids.into_iter().map(|id| info(view, &claims, id)?.ok_or_else(headless)).collect()
        };
        self.blocking(|map| map.view_of_listed(list)).await
    }

    async fn get(&self, key: &[u8]) -> StoreResult<Option<Vec<u8>>> {
        let key = key.to_vec();
        self.view(move |view| view.value(&key)).await
    }

    async fn set(&self, key: &[u8], value: Option<&[u8]>) -> StoreResult<()> {
        self.commit(Write::Set { key: key.to_vec(), value: value.map(<[u8]>::to_vec) }, None).await
    }

    async fn scan(&self, prefix: &[u8]) -> StoreResult<Vec<(Vec<u8>, Vec<u8>)>> {
        let prefix = prefix.to_vec();
        self.view(move |view| view.values(&prefix)).await
    }
}

struct SledWriter {
    claim: Claim,
    store: SledStore,
}

impl SledWriter {
    async fn commit(&self, write: Write) -> StoreResult<()> {
        self.store.commit(write, Some(self.claim.begin_write().await?)).await
    }
}

#[async_trait]
impl Writer for SledWriter {
    fn epoch(&self) -> u64 {
        self.claim.epoch()
    }

    async fn append(&self, records: &Records, head: &Head) -> StoreResult<()> {
        let thread = Arc::clone(self.claim.thread());
        self.commit(Write::Append { thread, records: records.clone(), head: head.clone() }).await
    }

    async fn delete(&self) -> StoreResult<()> {
        self.commit(Write::Delete { thread: Arc::clone(self.claim.thread()) }).await
    }

    async fn fenced(&self) {
        self.claim.fenced().await;
    }

    fn wind_down(&self) {
        self.claim.wind_down();
    }

    async fn release(&self) {
        self.claim.release().await;
    }
}
