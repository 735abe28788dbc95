//! Who may write each thread, for stores that serve one process.

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::Notify;

use super::{ClaimMode, StoreError, StoreResult, check_id, lock};

/// How long a fenced writer has to let go before its place is taken anyway.
const GRACE: Duration = Duration::from_secs(1);

/// A table of claims that keeps the rules of [`Store::claim`](super::Store::claim) within one
/// process. Clones share the table.
///
/// A store's [`Writer`](super::Writer) holds a [`Claim`], passes `epoch`, `fenced`, `wind_down`
/// and `release` on to it, and writes only inside [`Claim::write`] or while it holds a [`Writing`].
#[derive(Clone, Default)]
pub struct Claims(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    held: HashMap<Arc<str>, Arc<Slot>>,
    last_epoch: u64,
}

struct Slot {
    claims: Claims,
    thread: Arc<str>,
    epoch: u64,
    flags: Mutex<Flags>,
    changed: Notify,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    fenced: bool,
    winding_down: bool,
    released: bool,
    writing: bool,
}

impl Flags {
    fn is_free(self) -> bool {
        self.released && !self.writing
    }

    fn check(self) -> StoreResult<()> {
        if self.fenced || self.released { Err(StoreError::Fenced) } else { Ok(()) }
    }
}

impl Claims {
    /// An empty table whose epochs are all greater than `epoch`.
    pub fn after_epoch(epoch: u64) -> Self {
        Self(Arc::new(Mutex::new(Table { held: HashMap::new(), last_epoch: epoch })))
    }

    /// Claims `thread`. When this returns, no earlier writer of it has a write in flight.
    pub async fn claim(&self, thread: &str, mode: ClaimMode) -> StoreResult<Claim> {
        check_id(thread)?;
        loop {
            let holder = match self.try_claim(thread) {
                Ok(claim) => return Ok(claim),
                Err(holder) => holder,
            };
            match mode {
                ClaimMode::Refuse => {
                    let flags = *lock(&holder.flags);
                    if !flags.winding_down && !flags.released {
                        return Err(StoreError::Busy);
                    }
                }
                ClaimMode::TakeOver => {
                    holder.change(|flags| flags.fenced = true);
                    if tokio::time::timeout(GRACE, holder.until(Flags::is_free)).await.is_err() {
                        holder.change(|flags| flags.released = true);
                    }
                }
            }
            holder.until(Flags::is_free).await;
        }
    }

    /// Whether a writer holds `thread` now.
    pub fn is_held(&self, thread: &str) -> bool {
        lock(&self.0).held.contains_key(thread)
    }

    fn try_claim(&self, thread: &str) -> Result<Claim, Arc<Slot>> {
        let mut table = lock(&self.0);
        if let Some(holder) = table.held.get(thread) {
            return Err(Arc::clone(holder));
        }
        table.last_epoch += 1;
        let slot = Arc::new(Slot {
            claims: self.clone(),
            thread: thread.into(),
            epoch: table.last_epoch,
            flags: Mutex::default(),
            changed: Notify::new(),
        });
        table.held.insert(Arc::clone(&slot.thread), Arc::clone(&slot));
        Ok(Claim(slot))
    }
}

impl Slot {
    fn change(&self, change: impl FnOnce(&mut Flags)) {
        let mut flags = lock(&self.flags);
        let was_free = flags.is_free();
        change(&mut flags);
        // Still under the lock, so that whoever sees the slot free finds the table free too.
        if flags.is_free() && !was_free {
            lock(&self.claims.0).held.remove(&self.thread);
        }
        drop(flags);
        self.changed.notify_waiters();
    }

    async fn until(&self, condition: impl Fn(Flags) -> bool) {
        loop {
            let changed = self.changed.notified();
            if condition(*lock(&self.flags)) {
                return;
            }
            changed.await;
        }
    }
}

/// The right to write one thread. Dropping it frees the thread once no [`Writing`] is left.
pub struct Claim(Arc<Slot>);

impl Claim {
    /// The thread's id.
    pub fn thread(&self) -> &Arc<str> {
        &self.0.thread
    }

    /// See [`Writer::epoch`](super::Writer::epoch).
    pub fn epoch(&self) -> u64 {
        self.0.epoch
    }

    /// Runs a write that does not wait, unless the claim is lost. No one takes over meanwhile.
    pub fn write<T>(&self, write: impl FnOnce() -> StoreResult<T>) -> StoreResult<T> {
        let flags = lock(&self.0.flags);
        flags.check()?;
        write()
    }

    /// Begins a write that ends elsewhere, after the one before it, unless the claim is lost.
    ///
    /// Send the result along with the write, and drop it when the write has landed or failed.
    pub async fn begin_write(&self) -> StoreResult<Writing> {
        loop {
            self.0.until(|flags| !flags.writing).await;
            let mut flags = lock(&self.0.flags);
            flags.check()?;
            if !flags.writing {
                flags.writing = true;
                return Ok(Writing(Arc::clone(&self.0)));
            }
        }
    }

    /// See [`Writer::fenced`](super::Writer::fenced).
    pub async fn fenced(&self) {
        self.0.until(|flags| flags.fenced).await;
    }

    /// See [`Writer::wind_down`](super::Writer::wind_down).
    pub fn wind_down(&self) {
        self.0.change(|flags| flags.winding_down = true);
    }

    /// See [`Writer::release`](super::Writer::release).
    pub async fn release(&self) {
        self.0.change(|flags| flags.released = true);
        self.0.until(Flags::is_free).await;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.change(|flags| flags.released = true);
    }
}

/// A write in flight. The thread's next claim waits until this is dropped.
pub struct Writing(Arc<Slot>);

impl Drop for Writing {
    fn drop(&mut self) {
        self.0.change(|flags| flags.writing = false);
    }
}

impl fmt::Debug for Claims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Claims").field("held", &lock(&self.0).held.len()).finish()
    }
}

impl fmt::Debug for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Claim").field(&self.0.thread).field(&self.0.epoch).finish()
    }
}

impl fmt::Debug for Writing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Writing").field(&self.0.thread).finish()
    }
}
