//! The store that lives and dies with the process.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    ops::{Bound, Range},
    sync::{Arc, Mutex},
};

use super::{
    Claim, ClaimMode, Claims, Filter, Head, Records, Status, Store, StoreError, StoreResult,
    ThreadInfo, Writer, async_trait, check_append, lock,
};

/// Keeps threads in memory, for tests and for work that need not outlive the process.
///
/// Clones share their data.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Shared>);

#[derive(Default)]
struct Shared {
    claims: Claims,
    /// Locked before any thread's log.
    index: Mutex<Index>,
    values: Mutex<BTreeMap<Vec<u8>, Vec<u8>>>,
}

/// A writer keeps its thread's cell, so that most appends touch nothing else.
type Cell = Arc<Mutex<Option<Log>>>;

#[derive(Default)]
struct Index {
    threads: BTreeMap<Arc<str>, Cell>,
    by_status: BTreeMap<Status, BTreeSet<Arc<str>>>,
    by_due: BTreeSet<(u64, Arc<str>)>,
}

struct Log {
    head: Head,
    /// The number of the first of `records`, which may lag behind `head.start`.
    first: u64,
    records: Records,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn cell(&self, thread: &str) -> Option<Cell> {
        lock(&self.0.index).threads.get(thread).cloned()
    }

    fn info(&self, id: &str, cell: &Cell) -> Option<ThreadInfo> {
        // Asked first, so that a run that ends meanwhile does not look interrupted.
        let active = self.0.claims.is_held(id);
        let head = lock(cell).as_ref()?.head.clone();
        Some(ThreadInfo { id: id.to_owned(), head, active })
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").field("threads", &lock(&self.0.index).threads.len()).finish()
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn claim(
        &self,
        thread: &str,
        mode: ClaimMode,
    ) -> StoreResult<(Arc<dyn Writer>, Option<Head>)> {
        let claim = self.0.claims.claim(thread, mode).await?;
        let cell = self.cell(thread).unwrap_or_default();
        let head = lock(&cell).as_ref().map(|log| log.head.clone());
        Ok((Arc::new(MemoryWriter { claim, cell, store: self.clone() }), head))
    }

    async fn head(&self, thread: &str) -> StoreResult<Option<ThreadInfo>> {
        Ok(self.cell(thread).and_then(|cell| self.info(thread, &cell)))
    }

    async fn read(&self, thread: &str, records: Range<u64>) -> StoreResult<Records> {
        if records.is_empty() {
            return Ok(Records::default());
        }
        let found = self.cell(thread).and_then(|cell| lock(&cell).as_ref()?.read(records));
        found.ok_or(StoreError::Missing)
    }

    async fn list(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> StoreResult<Vec<ThreadInfo>> {
        let index = lock(&self.0.index);
        let ids = index.matching(filter, after).take(limit);
        Ok(ids.filter_map(|id| self.info(id, index.threads.get(id)?)).collect())
    }

    async fn get(&self, key: &[u8]) -> StoreResult<Option<Vec<u8>>> {
        Ok(lock(&self.0.values).get(key).cloned())
    }

    async fn set(&self, key: &[u8], value: Option<&[u8]>) -> StoreResult<()> {
        let mut values = lock(&self.0.values);
        match value {
            Some(value) => values.insert(key.to_vec(), value.to_vec()),
            None => values.remove(key),
        };
        Ok(())
    }

    async fn scan(&self, prefix: &[u8]) -> StoreResult<Vec<(Vec<u8>, Vec<u8>)>> {
        let values = lock(&self.0.values);
        let found = values.range(prefix.to_vec()..).take_while(|(key, _)| key.starts_with(prefix));
        Ok(found.map(|(key, value)| (key.clone(), value.clone())).collect())
    }
}

impl Index {
    fn matching(
        &self,
        filter: Filter,
        after: Option<&str>,
    ) -> Box<dyn Iterator<Item = &Arc<str>> + '_> {
        let later = (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        match filter {
            Filter::All => Box::new(self.threads.range::<str, _>(later).map(|(id, _)| id)),
            Filter::Status(status) => {
                let ids = self.by_status.get(&status).map(|ids| ids.range::<str, _>(later));
                Box::new(ids.into_iter().flatten())
            }
            Filter::DueBy(time) => {
                let due = self.by_due.iter().take_while(|(due, _)| *due <= time);
                let ids = due.map(|(_, id)| id).filter(|id| Some(&***id) > after);
                Box::new(ids.collect::<BTreeSet<_>>().into_iter())
            }
        }
    }

    fn list(&mut self, id: &Arc<str>, head: &Head) {
        self.by_status.entry(head.status).or_default().insert(Arc::clone(id));
        self.by_due.extend(head.due_ms.map(|due| (due, Arc::clone(id))));
    }

    fn unlist(&mut self, id: &Arc<str>, head: &Head) {
        self.by_status.entry(head.status).or_default().remove(id);
        if let Some(due) = head.due_ms {
            self.by_due.remove(&(due, Arc::clone(id)));
        }
    }
}

impl Log {
    fn read(&self, numbers: Range<u64>) -> Option<Records> {
        let stored = self.head.start <= numbers.start && numbers.end <= self.head.end;
        let index = |number| (number - self.first) as usize;
        stored.then(|| self.records.slice(index(numbers.start)..index(numbers.end)))
    }

    #[inline]
    fn append(&mut self, records: &Records, head: &Head) {
        self.records.append(records);
        self.head = head.clone();
        // Copying only when half is dead keeps a sliding window at constant cost.
        let dead = (head.start - self.first) as usize;
        if dead > 0 && self.records.offset(dead) >= self.records.byte_len() / 2 {
            self.records = self.records.slice(dead..self.records.len());
            self.first = head.start;
        }
    }
}

struct MemoryWriter {
    claim: Claim,
    cell: Cell,
    store: MemoryStore,
}

impl MemoryWriter {
    fn store(&self, records: &Records, head: &Head) -> StoreResult<()> {
        {
            let mut log = lock(&self.cell);
            check_append(log.as_ref().map(|log| log.head.start..log.head.end), records, head)?;
            if let Some(log) = &mut *log
                && (log.head.status, log.head.due_ms) == (head.status, head.due_ms)
            {
                log.append(records, head);
                return Ok(());
            }
        }
        let id = self.claim.thread();
        let mut index = lock(&self.store.0.index);
        let mut log = lock(&self.cell);
        if let Some(log) = &mut *log {
            index.unlist(id, &log.head);
            log.append(records, head);
        } else {
            index.threads.insert(Arc::clone(id), Arc::clone(&self.cell));
            *log = Some(Log { head: head.clone(), first: head.start, records: records.clone() });
        }
        index.list(id, head);
        Ok(())
    }
}

#[async_trait]
impl Writer for MemoryWriter {
    fn epoch(&self) -> u64 {
        self.claim.epoch()
    }

    async fn append(&self, records: &Records, head: &Head) -> StoreResult<()> {
        self.claim.write(|| self.store(records, head))
    }

    async fn delete(&self) -> StoreResult<()> {
        self.claim.write(|| {
            let mut index = lock(&self.store.0.index);
            if let Some(log) = lock(&self.cell).take() {
                index.unlist(self.claim.thread(), &log.head);
                index.threads.remove(self.claim.thread());
            }
            Ok(())
        })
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
