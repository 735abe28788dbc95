//! Work that goes with a change: done under the thread's claim, just before the change is stored.
//!
//! So a change that is refused leaves nothing behind, and whoever has the claim next finds either
//! no change, or the change together with its preface. That holds between processes too.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use futures::future::{BoxFuture, Shared};
use graph_runtime::store::{
    ClaimMode, Filter, Head, Records, Store, StoreError, StoreResult, ThreadInfo, Writer,
};

use crate::{failure::Outcome, lock};

/// The key of what tells a store from every other. An export leaves it out.
pub(super) const IDENTITY: &[u8] = b"graph-console/identity";

/// It runs at most once, however often it is awaited.
pub(super) type Preface = Shared<BoxFuture<'static, Outcome<()>>>;

/// The store as the runtime is given it.
pub(super) struct Prefaced {
    store: Arc<dyn Store>,
    prefaces: Mutex<HashMap<String, Preface>>,
}

/// While it lives, those who claim the thread in order to change it get the preface.
pub(super) struct Attached<'a> {
    store: &'a Prefaced,
    thread: &'a str,
}

struct PrefacedWriter {
    writer: Arc<dyn Writer>,
    preface: Preface,
}

impl Prefaced {
    pub(super) fn new(store: Arc<dyn Store>) -> Self {
        Self { store, prefaces: Mutex::default() }
    }

    /// For the holder of the thread's lock.
    pub(super) fn attach<'a>(&'a self, thread: &'a str, preface: Preface) -> Attached<'a> {
        lock(&self.prefaces).insert(thread.to_owned(), preface);
        Attached { store: self, thread }
    }
}

impl Drop for Attached<'_> {
    fn drop(&mut self) {
        lock(&self.store.prefaces).remove(self.thread);
    }
}

#[async_trait]
impl Store for Prefaced {
    async fn claim(
        &self,
        thread: &str,
        mode: ClaimMode,
    ) -> StoreResult<(Arc<dyn Writer>, Option<Head>)> {
        // A cancellation takes no lock, so the preface that it finds is another change's.
        let preface = lock(&self.prefaces).get(thread).cloned();
        let (writer, head) = self.store.claim(thread, mode).await?;
        Ok(match preface.filter(|_| mode == ClaimMode::Refuse) {
            Some(preface) => (Arc::new(PrefacedWriter { writer, preface }), head),
            None => (writer, head),
        })
    }

    async fn head(&self, thread: &str) -> StoreResult<Option<ThreadInfo>> {
        self.store.head(thread).await
    }

    async fn read(&self, thread: &str, records: Range<u64>) -> StoreResult<Records> {
        self.store.read(thread, records).await
    }

    async fn list(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> StoreResult<Vec<ThreadInfo>> {
        self.store.list(filter, after, limit).await
    }

    async fn get(&self, key: &[u8]) -> StoreResult<Option<Vec<u8>>> {
        self.store.get(key).await
    }

    async fn set(&self, key: &[u8], value: Option<&[u8]>) -> StoreResult<()> {
        self.store.set(key, value).await
    }

    async fn scan(&self, prefix: &[u8]) -> StoreResult<Vec<(Vec<u8>, Vec<u8>)>> {
        let mut values = self.store.scan(prefix).await?;
        values.retain(|(key, _)| key != IDENTITY);
        Ok(values)
    }
}

#[async_trait]
impl Writer for PrefacedWriter {
    fn epoch(&self) -> u64 {
        self.writer.epoch()
    }

    async fn append(&self, records: &Records, head: &Head) -> StoreResult<()> {
        self.preface.clone().await.map_err(|failure| StoreError::Backend(failure.error.into()))?;
        self.writer.append(records, head).await
    }

    async fn delete(&self) -> StoreResult<()> {
        self.writer.delete().await
    }

    async fn fenced(&self) {
        self.writer.fenced().await;
    }

    fn wind_down(&self) {
        self.writer.wind_down();
    }

    async fn release(&self) {
        self.writer.release().await;
    }
}
