//! The one thread that writes: it commits everything that waits with one sync.

use std::{path::Path, sync::Arc, thread::JoinHandle};

use tokio::sync::{mpsc, oneshot};

use super::{
    fault::{Fault, Outcome},
    folder::Folder,
    journal::{Change, Journal},
    layout::Write,
    map::Map,
    tree::Tree,
};
use crate::store::Writing;

/// How many writes may wait, and so share a sync. Further callers wait for room.
const QUEUE_LEN: usize = 1024;
/// A group takes no more writes once it is this large.
const GROUP_BYTES: usize = 4 << 20;

/// The way to the writing thread. Dropping it finishes the queue and closes the folder.
pub(super) struct Committer {
    pub(super) map: Arc<Map>,
    /// How often the store has been opened, this time included.
    pub(super) sessions: u64,
    queue: Option<mpsc::Sender<(Write, Receipt)>>,
    thread: Option<JoinHandle<()>>,
}

struct Receipt {
    writing: Option<Writing>,
    reply: oneshot::Sender<Outcome<()>>,
}

impl Receipt {
    fn send(self, outcome: Outcome<()>) {
        // First, so that a caller who hears back has no write in flight.
        drop(self.writing);
        let _ = self.reply.send(outcome);
    }
}

impl Committer {
    pub(super) fn open(path: &Path) -> Outcome<Self> {
        let folder =
            Folder::open(path, |new| Tree::create(new).and_then(|()| Journal::create(new)))?;
        let (mut journal, changes) = Journal::open(folder.data())?;
        let map = Arc::new(Map::open(folder.data(), &journal, changes)?);
        journal.set_audited()?;
        let sessions = journal.sessions();
        let worker = Worker { map: Arc::clone(&map), journal, folder };
        let (queue, waiting) = mpsc::channel(QUEUE_LEN);
        let thread =
            std::thread::Builder::new().name("graph-store".into()).spawn(|| worker.run(waiting))?;
        Ok(Self { map, sessions, queue: Some(queue), thread: Some(thread) })
    }

    /// Returns when `write` is durable. Once queued, it lands even if this future is dropped.
    pub(super) async fn commit(&self, write: Write, writing: Option<Writing>) -> Outcome<()> {
        let (reply, outcome) = oneshot::channel();
        let queue = self.queue.as_ref().ok_or_else(Fault::closed)?;
        queue.send((write, Receipt { writing, reply })).await.map_err(|_| Fault::closed())?;
        outcome.await.map_err(|_| Fault::closed())?
    }
}

impl Drop for Committer {
    fn drop(&mut self) {
        self.queue = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    map: Arc<Map>,
    journal: Journal,
    folder: Folder,
}

impl Worker {
    fn run(mut self, mut waiting: mpsc::Receiver<(Write, Receipt)>) {
        while let Some(first) = waiting.blocking_recv() {
            let others = std::iter::from_fn(|| waiting.try_recv().ok()).take(QUEUE_LEN);
            let (changes, receipts) = self.gather(std::iter::once(first).chain(others));
            let outcome = self.commit(changes);
            receipts.into_iter().for_each(|receipt| receipt.send(outcome.clone()));
            // Nobody waits for this. If it fails, the next commit tries again and reports it.
            let _ = self.make_room();
        }
        if let Err(fault) = self.close() {
            tracing::warn!(?fault, "the store closed untidily; its next start will catch up");
        }
    }

    fn gather(&self, jobs: impl Iterator<Item = (Write, Receipt)>) -> (Vec<Change>, Vec<Receipt>) {
        let (mut group, mut receipts, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (write, receipt) in jobs {
            match self.map.view(|view| view.changes(write)) {
                Ok(changes) => {
                    let size =
                        |(key, value): &Change| key.len() + value.as_ref().map_or(0, Vec::len);
                    bytes += changes.iter().map(size).sum::<usize>();
                    group.extend(changes);
                    receipts.push(receipt);
                }
                Err(fault) => receipt.send(Err(fault)),
            }
            if bytes >= GROUP_BYTES {
                break;
            }
        }
        (group, receipts)
    }

    fn commit(&mut self, changes: Vec<Change>) -> Outcome<()> {
        if !changes.is_empty() {
            self.make_room()?;
            self.journal.append(&changes)?;
            self.map.publish(changes);
        }
        Ok(())
    }

    fn make_room(&mut self) -> Outcome<()> {
        if self.journal.is_full() { self.empty_journal() } else { Ok(()) }
    }

    fn empty_journal(&mut self) -> Outcome<()> {
        self.map.absorb()?;
        self.journal.clear()
    }

    fn close(&mut self) -> Outcome<()> {
        // What moves to sled only now is trusted, so a short command never pays for an audit.
        let trusted = self.journal.is_audited();
        let catalog = self.map.next_catalog(self.journal.salt());
        let emptied = if self.journal.is_empty() { Ok(()) } else { self.empty_journal() };
        if let (Some(catalog), Ok(())) = (catalog, &emptied) {
            // The store works without it.
            let _ = catalog.write(self.folder.data(), self.journal.salt());
        }
        let trimmed = self.journal.trim();
        emptied.and(trimmed).and(self.map.close())?;
        if !self.journal.is_audited() {
            self.map.seal(trusted)?;
        }
        self.journal.set_audited()
    }
}
