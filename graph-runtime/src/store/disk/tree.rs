//! sled, held so that it survives a power cut. Nothing else touches it.
//!
//! - `flush` does not sync, so every flush is followed by a sync of its log.
//! - It reuses space that it wrongly takes for synced, except during a batch, so every write is a
//!   batch that is synced before the next.
//! - A page over a quarter of a segment becomes a file in `blobs/`, which it never syncs. Keys and
//!   chunks are small enough that no page does.
//! - When it starts, it skips damaged parts of its log without a word. Every batch carries a digest
//!   of the whole map, against which an audit checks what is left.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use sled::{Batch, IVec};

use super::{
    fault::{Fault, Outcome, contain},
    folder,
    journal::{checksum, take_u64},
};

/// A leaf holds up to 20 keys with a chunk each, and an inner page up to 320 keys. With keys of
/// under 600 bytes, both stay below a quarter of a segment.
const SEGMENT_BYTES: usize = 1 << 20;
const CHUNK_BYTES: usize = 4096;
/// A value's own key holds its length and as much of it as makes a chunk.
const FIRST_CHUNK_BYTES: usize = CHUNK_BYTES - size_of::<u64>();
const CACHE_BYTES: u64 = 64 << 20;

/// Keys that start with this byte or a later one are left out of the digest.
pub(super) const UNAUDITED: u8 = b'z';
/// The keys of this module sort after those of its callers.
const DIGEST: [u8; 1] = [0xfd];
const GENERATION: [u8; 1] = [0xfe];
const LATER_CHUNK: u8 = 0xff;

/// From this size, a new value's place is made before it is written.
const LARGE_BYTES: usize = 256;
/// sled copies a page for each key written, and frees the copies only after the batch.
const BATCH_KEYS: usize = 1024;
/// sled's own threads may hold its files for a moment after it is dropped.
const CLOSE_PATIENCE: Duration = Duration::from_secs(10);

/// An ordered map with values of any size.
pub(super) struct Tree {
    db: sled::Db,
    config: sled::Config,
    log: File,
    failed: AtomicBool,
    folder: PathBuf,
}

impl Tree {
    pub(super) fn create(folder: &Path) -> Outcome<()> {
        let tree = Self::open(folder)?;
        let written = tree.write(&BTreeMap::new(), 0);
        written.and(tree.close())
    }

    /// Opens sled in `folder`, which the caller must have locked.
    pub(super) fn open(folder: &Path) -> Outcome<Self> {
        // A kill while sled opens leaves half a snapshot, which it would take for the newest.
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "generating") {
                fs::remove_file(path)?;
            }
        }
        let log = await_release(folder)?;
        // What a killed process wrote must be durable before sled's snapshot points at it.
        log.sync_data()?;
        let config = sled::Config::new()
            .path(folder)
            .cache_capacity(CACHE_BYTES)
            .segment_size(SEGMENT_BYTES)
            // Its background thread would move pages outside a batch.
            .flush_every_ms(None);
        let db = contain(|| Ok(config.open()?))?;
        folder::sync(folder)?;
        Ok(Self { db, config, log, failed: AtomicBool::new(false), folder: folder.to_owned() })
    }

    /// Returns when sled has let go of its files.
    pub(super) fn close(self) -> Outcome<()> {
        let Self { db, folder, .. } = self;
        contain(|| {
            drop(db);
            await_release(&folder).map(drop)
        })
    }

    /// After one failed write sled refuses all others, until it is opened again.
    pub(super) fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed) || self.config.global_error().is_err()
    }

    /// The generation given to the last [`write`](Self::write) that sled still has.
    pub(super) fn generation(&self) -> Outcome<Option<u64>> {
        self.number(&GENERATION)
    }

    /// Checks that the audited keys and their values are exactly those that were written.
    pub(super) fn audit(&self) -> Outcome<()> {
        let mut digest = 0;
        for entry in self.range(&[], &[UNAUDITED]) {
            let (key, first) = entry?;
            digest ^= self.stored_fingerprint(&key, &first)?;
        }
        let intact = self.number(&DIGEST)? == Some(digest);
        if intact { Ok(()) } else { Err(Fault::lost_commits()) }
    }

    fn stored_fingerprint(&self, key: &[u8], first: &[u8]) -> Outcome<u64> {
        // An empty chunk is only a place, left by a write that was cut short.
        Ok(if first.is_empty() { 0 } else { fingerprint(key, &self.assemble(key, first)?) })
    }

    fn number(&self, key: &[u8]) -> Outcome<Option<u64>> {
        Ok(self.read(key)?.and_then(|bytes| take_u64(&mut &*bytes)))
    }

    pub(super) fn get(&self, key: &[u8]) -> Outcome<Option<Vec<u8>>> {
        self.read(key)?.map(|first| self.assemble(key, &first)).transpose()
    }

    /// The keys in `from..to`, each with what [`assemble`](Self::assemble) needs.
    pub(super) fn range(
        &self,
        from: &[u8],
        to: &[u8],
    ) -> impl Iterator<Item = Outcome<(IVec, IVec)>> + use<'_> {
        self.db.range(from..to).map(|entry| self.settled(entry))
    }

    /// The whole value whose first chunk is `first`.
    pub(super) fn assemble(&self, key: &[u8], mut first: &[u8]) -> Outcome<Vec<u8>> {
        let incomplete = || Fault::damaged("part of a value is missing");
        let len = take_u64(&mut first).ok_or_else(incomplete)?;
        let mut value = first.to_vec();
        for index in 0..later_chunks(len) {
            value.extend_from_slice(&self.read(&chunk_key(key, index))?.ok_or_else(incomplete)?);
        }
        if value.len() as u64 == len { Ok(value) } else { Err(incomplete()) }
    }

    /// Durably applies `changes`. Until that has succeeded, their keys must not be read from here.
    pub(super) fn write(
        &self,
        changes: &BTreeMap<Vec<u8>, Option<Vec<u8>>>,
        generation: u64,
    ) -> Outcome<()> {
        // After a crash between batches the journal still has all the changes, and repeats them.
        let mut changes = changes.iter();
        while changes.len() > BATCH_KEYS {
            self.write_batch(changes.by_ref().take(BATCH_KEYS), None)?;
        }
        self.write_batch(changes, Some(generation))
    }

    fn write_batch<'a>(
        &self,
        changes: impl Iterator<Item = (&'a Vec<u8>, &'a Option<Vec<u8>>)>,
        generation: Option<u64>,
    ) -> Outcome<()> {
        // sled rewrites a page whenever it splits. Splitting pages while they hold only empty
        // values more than halves the bytes written.
        let mut places = None::<Batch>;
        let mut batch = Batch::default();
        let mut digest = self.number(&DIGEST)?.unwrap_or(0);
        for (key, value) in changes {
            let old = self.read(key)?;
            if key[0] < UNAUDITED {
                digest ^= self.stored_fingerprint(key, old.as_deref().unwrap_or_default())?;
                digest ^= value.as_ref().map_or(0, |value| fingerprint(key, value));
            }
            let mut put = |key: &[u8], chunk: &[u8]| {
                if old.is_none() && chunk.len() >= LARGE_BYTES {
                    places.get_or_insert_default().insert(key, &[]);
                }
                batch.insert(key, chunk);
            };
            let mut kept = 0;
            if let Some(value) = value {
                let (first, later) = value.split_at(value.len().min(FIRST_CHUNK_BYTES));
                put(key, &[&(value.len() as u64).to_le_bytes(), first].concat());
                for chunk in later.chunks(CHUNK_BYTES) {
                    put(&chunk_key(key, kept), chunk);
                    kept += 1;
                }
            } else if old.is_some() {
                batch.remove(&**key);
            }
            let old_len = old.and_then(|first| take_u64(&mut &*first)).unwrap_or(0);
            (kept..later_chunks(old_len)).for_each(|index| batch.remove(chunk_key(key, index)));
        }
        batch.insert(&DIGEST, &digest.to_le_bytes());
        if let Some(generation) = generation {
            batch.insert(&GENERATION, &generation.to_le_bytes());
        }
        let written = places.into_iter().chain([batch]).try_for_each(|batch| self.commit(batch));
        written.inspect_err(|_| self.failed.store(true, Ordering::Relaxed))
    }

    fn commit(&self, batch: Batch) -> Outcome<()> {
        let (committing, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            // When the write of a batch's marker fails, sled wakes no one who waits for it.
            // Another flush does.
            std::thread::Builder::new().spawn_scoped(scope, move || {
                while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                    if self.config.global_error().is_err() {
                        let _ = self.db.flush();
                    }
                }
            })?;
            let _committing = committing;
            contain(|| {
                self.db.apply_batch(batch)?;
                self.db.flush()?;
                Ok(self.log.sync_data()?)
            })
        })
    }

    fn read(&self, key: &[u8]) -> Outcome<Option<IVec>> {
        self.settled(self.db.get(key))
    }

    /// A read may split or merge the pages that it passes, and that is a write like any other.
    fn settled<T>(&self, read: sled::Result<T>) -> Outcome<T> {
        let read = read?;
        if self.db.flush()? > 0 {
            self.log.sync_data().inspect_err(|_| self.failed.store(true, Ordering::Relaxed))?;
        }
        Ok(read)
    }
}

/// Waits until no sled has the log in `folder` open, and gives that file.
fn await_release(folder: &Path) -> Outcome<File> {
    let log = File::options().write(true).create(true).truncate(false).open(folder.join("db"))?;
    if !folder::lock_within(&log, CLOSE_PATIENCE)? {
        return Err(io::Error::other("another program has its sled database open").into());
    }
    log.unlock()?;
    Ok(log)
}

fn fingerprint(key: &[u8], value: &[u8]) -> u64 {
    checksum(&[&(key.len() as u16).to_le_bytes(), key, value].concat())
}

fn later_chunks(value_len: u64) -> u32 {
    value_len.saturating_sub(FIRST_CHUNK_BYTES as u64).div_ceil(CHUNK_BYTES as u64) as u32
}

fn chunk_key(key: &[u8], index: u32) -> Vec<u8> {
    [&[LATER_CHUNK], key, &index.to_be_bytes()].concat()
}
