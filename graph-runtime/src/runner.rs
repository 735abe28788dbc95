//! A graph, its services and its store, together.

use std::{
    io::{BufRead, Write},
    sync::{Arc, Mutex},
};

use crate::{
    Graph, Memory, Status, Store, Thread, Transferred, clock,
    error::Result,
    store::{Filter, ThreadInfo},
    thread::Cache,
    transfer,
};

/// How many threads are fetched from the store at a time.
pub(crate) const PAGE: usize = 1000;

/// Runs the threads of the graph `G`. Clones share everything.
pub struct Runner<G: Graph> {
    pub(crate) deps: Option<Arc<G::Deps>>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) cache: Arc<Mutex<Cache<G>>>,
}

impl<G: Graph> Runner<G> {
    /// A runner whose nodes get `deps`, and whose threads are kept in `store`.
    pub fn new(deps: G::Deps, store: impl Store) -> Self {
        Self { deps: Some(Arc::new(deps)), ..Self::without_deps(store) }
    }

    /// A runner that reads, edits and manages threads without building the graph's services.
    ///
    /// `invoke`, `resume`, `recover` and `answer` then need [`Thread::with_deps`].
    pub fn without_deps(store: impl Store) -> Self {
        Self { deps: None, store: Arc::new(store), cache: Arc::default() }
    }

    /// The thread with this id, whether or not it exists yet. An id is any text of 1 to 512 bytes.
    pub fn thread(&self, id: impl AsRef<str>) -> Thread<G> {
        Thread::new(self.clone(), id.as_ref().into())
    }

    /// Every thread of this graph, in order of id.
    pub async fn threads(&self) -> Result<Vec<ThreadInfo>> {
        self.page(Filter::All, None, usize::MAX).await
    }

    /// The threads with this status.
    pub async fn threads_with(&self, status: Status) -> Result<Vec<ThreadInfo>> {
        self.page(Filter::Status(status), None, usize::MAX).await
    }

    /// The threads whose deadline has come. `recover` lets each go on.
    pub async fn due(&self) -> Result<Vec<ThreadInfo>> {
        self.page(Filter::DueBy(clock::now_ms()), None, usize::MAX).await
    }

    /// Up to `limit` threads of this graph that match, in order of id, after the id `after`.
    pub async fn page(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<ThreadInfo>> {
        let (mut found, mut after) = (Vec::new(), after.map(str::to_owned));
        while found.len() < limit {
            let size = limit.min(PAGE);
            let page = self.store.list(filter, after.as_deref(), size).await?;
            after = page.get(size - 1).map(|last| last.id.clone());
            found.extend(page.into_iter().filter(|thread| G::SHAPE.goes_by(&thread.head.graph)));
            if after.is_none() {
                break;
            }
        }
        found.truncate(limit);
        Ok(found)
    }

    /// The values that all threads of the store share.
    pub fn memory(&self) -> Memory {
        Memory::new(Some(Arc::clone(&self.store)))
    }

    /// The store itself.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    /// Writes the whole store, other graphs' threads and the shared memory included, as JSON Lines.
    ///
    /// Runs may go on meanwhile: each thread is written as it stood at one moment.
    pub async fn export(&self, to: impl Write + Send) -> Result<Transferred> {
        transfer::export(&*self.store, to).await
    }

    /// Adds what [`export`](Self::export) wrote, from any kind of store, one whole thread at a time.
    ///
    /// It never overwrites: a different thread or memory of the same name is an error. An
    /// identical one is passed over, so an import that was cut short can be run again.
    pub async fn import(&self, from: impl BufRead + Send) -> Result<Transferred> {
        transfer::import(&self.store, from).await
    }
}

impl<G: Graph> Clone for Runner<G> {
    fn clone(&self) -> Self {
        Self {
            deps: self.deps.clone(),
            store: Arc::clone(&self.store),
            cache: Arc::clone(&self.cache),
        }
    }
}

impl<G: Graph> std::fmt::Debug for Runner<G> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Runner").field(&G::SHAPE.name).finish()
    }
}
