//! Threads kept in memory between calls, so that a chat does not reload its state on every turn.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use crate::{Graph, progress::Live, store::Head};

const MAX_THREADS: usize = 1024;
/// Measured as stored. The latest thread stays whatever its size.
const MAX_BYTES: usize = 32 << 20;

/// When it was last used, the head that it matches, and the thread.
type Entry<G> = (u64, Head, Box<Live<G>>);

/// The threads used most recently. An entry counts only while the store still has its head.
pub(crate) struct Cache<G: Graph> {
    threads: HashMap<Arc<str>, Entry<G>>,
    by_age: BTreeMap<u64, Arc<str>>,
    clock: u64,
    bytes: usize,
}

impl<G: Graph> Default for Cache<G> {
    fn default() -> Self {
        Self { threads: HashMap::new(), by_age: BTreeMap::new(), clock: 0, bytes: 0 }
    }
}

impl<G: Graph> Cache<G> {
    pub(super) fn get(&self, id: &str, head: &Head) -> Option<&Live<G>> {
        self.threads.get(id).filter(|(_, cached, _)| cached == head).map(|(.., live)| &**live)
    }

    pub(super) fn take(&mut self, id: &str) -> Option<(Head, Live<G>)> {
        let (age, head, live) = self.threads.remove(id)?;
        self.by_age.remove(&age);
        self.bytes -= live.load_bytes;
        Some((head, *live))
    }

    pub(super) fn put(&mut self, id: &Arc<str>, head: Head, live: Live<G>) {
        self.take(id);
        self.bytes += live.load_bytes;
        while (self.threads.len() >= MAX_THREADS || self.bytes > MAX_BYTES)
            && let Some((_, oldest)) = self.by_age.pop_first()
        {
            self.take(&oldest);
        }
        self.clock += 1;
        self.by_age.insert(self.clock, Arc::clone(id));
        self.threads.insert(Arc::clone(id), (self.clock, head, Box::new(live)));
    }
}
