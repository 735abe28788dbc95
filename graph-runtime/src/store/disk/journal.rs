//! The file in which a commit becomes durable, with one write and one sync.
//!
//! A commit straight to sled waits for the disk three times and rewrites whole pages, so changes
//! collect here and move to sled in bulk. After that the file is written over from its start.
//!
//! ```text
//! header: generation, audited, sessions, salt, checksum
//! entry:  salt, length, checksum, changes
//! change: key's length, value's length or REMOVED, key, value
//! ```

use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{Read, Seek, SeekFrom, Write},
    path::Path,
};

use super::fault::{Fault, Outcome};

/// A key with its new value, or with none to remove it.
pub(super) type Change = (Vec<u8>, Option<Vec<u8>>);

const NAME: &str = "journal";
const PAGE: u64 = 4096;
/// The header has a page to itself, which appends never touch.
const FIRST_ENTRY: u64 = PAGE;
const ENTRY_HEADER: usize = 24;
const REMOVED: u64 = u64::MAX;
/// How much collects before it moves to sled. More is cheaper in all, but a longer wait at once.
const CAPACITY: u64 = 2 << 20;
/// The file grows ahead of its entries, since a sync that changes its size costs twice as much.
const GROWTH: u64 = 64 << 10;

pub(super) struct Journal {
    file: File,
    header: Header,
    /// False while the header on disk may be an older one.
    header_is_durable: bool,
    end: u64,
    file_len: u64,
    buffer: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Header {
    /// One more than the number of times that the contents have moved to sled.
    generation: u64,
    /// The generation in which sled was last known to have replayed its log without loss.
    audited: u64,
    /// How often the store has been opened.
    sessions: u64,
    /// Random. It tells this generation's entries from older ones, and from users' bytes.
    salt: u64,
}

impl Journal {
    pub(super) fn create(folder: &Path) -> Outcome<()> {
        let header = Header { generation: 1, audited: 1, sessions: 0, salt: new_salt() };
        let mut page = header.encode();
        page.resize(PAGE as usize, 0);
        Ok(std::fs::write(folder.join(NAME), page)?)
    }

    /// Opens the journal and gives every change in it, oldest first.
    pub(super) fn open(folder: &Path) -> Outcome<(Self, Vec<Change>)> {
        let path = folder.join(NAME);
        if !path.try_exists()? {
            return Err(Fault::damaged("its journal is missing"));
        }
        let mut file = File::options().read(true).write(true).open(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let (Some(mut header), Some(mut rest)) =
            (Header::decode(&bytes), bytes.get(FIRST_ENTRY as usize..))
        else {
            return Err(Fault::damaged("its journal's header cannot be read"));
        };

        let mut changes = Vec::new();
        while let Some(entry) = take_entry(&mut rest, header.salt) {
            decode_changes(entry, &mut changes)
                .ok_or_else(|| Fault::damaged("a commit in its journal cannot be read"))?;
        }
        // A crash can tear only the last entry, which was never acknowledged.
        let salt = header.salt.to_le_bytes();
        let mut later = rest.array_windows().enumerate().filter(|(_, word)| **word == salt);
        if later.any(|(at, _)| take_entry(&mut &rest[at..], header.salt).is_some()) {
            return Err(Fault::damaged("a commit in its journal fails its checksum"));
        }

        header.sessions += 1;
        let (end, file_len) = ((bytes.len() - rest.len()) as u64, bytes.len() as u64);
        let mut journal =
            Self { file, header, header_is_durable: false, end, file_len, buffer: Vec::new() };
        // This also syncs whatever a killed process had written and not yet synced.
        journal.sync_header()?;
        Ok((journal, changes))
    }

    pub(super) fn generation(&self) -> u64 {
        self.header.generation
    }

    /// Tells this generation from every other, of any store.
    pub(super) fn salt(&self) -> u64 {
        self.header.salt
    }

    pub(super) fn sessions(&self) -> u64 {
        self.header.sessions
    }

    /// Whether nothing has moved to sled since its last audit.
    pub(super) fn is_audited(&self) -> bool {
        self.header.audited == self.header.generation
    }

    pub(super) fn set_audited(&mut self) -> Outcome<()> {
        self.header_is_durable &= self.is_audited();
        self.header.audited = self.header.generation;
        self.sync_header()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.end == FIRST_ENTRY
    }

    pub(super) fn is_full(&self) -> bool {
        self.end >= CAPACITY
    }

    /// Makes `changes` durable, all or none. After an error the next entry takes this one's place.
    pub(super) fn append(&mut self, changes: &[Change]) -> Outcome<()> {
        self.sync_header()?;
        encode_entry(changes, self.header.salt, &mut self.buffer);
        let end = self.end + self.buffer.len() as u64;
        let written = self.write_entry(end);
        self.buffer.clear();
        self.buffer.shrink_to(CAPACITY as usize);
        if written.is_err() {
            // So that a write reported as failed does not come back at the next start.
            let _ = self.write_at(self.end, &[0; ENTRY_HEADER]);
        }
        written?;
        self.end = end;
        Ok(())
    }

    fn write_entry(&mut self, end: u64) -> std::io::Result<()> {
        self.write_at(self.end, &self.buffer)?;
        if end > self.file_len {
            let grown = end.next_multiple_of(GROWTH);
            // Page by page: one large write may be cached, and so be synced, as one large page.
            let mut at = end;
            while at < grown {
                let zeros = &[0; PAGE as usize][(at % PAGE) as usize..];
                self.file.write_all(zeros)?;
                at += zeros.len() as u64;
            }
            self.file_len = grown;
        }
        self.file.sync_data()
    }

    /// Starts the next generation. Everything in this one must be durable in sled.
    pub(super) fn clear(&mut self) -> Outcome<()> {
        self.header.generation += 1;
        self.header.salt = new_salt();
        self.header_is_durable = false;
        self.end = FIRST_ENTRY;
        self.sync_header()?;
        if self.file_len > CAPACITY + GROWTH {
            self.trim()?;
        }
        Ok(())
    }

    /// Gives back the space past the last entry.
    pub(super) fn trim(&mut self) -> Outcome<()> {
        self.sync_header()?;
        self.file.set_len(self.end)?;
        self.file_len = self.end;
        Ok(())
    }

    fn sync_header(&mut self) -> Outcome<()> {
        if !self.header_is_durable {
            self.write_at(0, &self.header.encode())?;
            self.file.sync_data()?;
            self.header_is_durable = true;
        }
        Ok(())
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> std::io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }
}

impl Header {
    fn encode(self) -> Vec<u8> {
        let words = [self.generation, self.audited, self.sessions, self.salt];
        let mut bytes = words.map(u64::to_le_bytes).concat();
        bytes.extend(checksum(&bytes).to_le_bytes());
        bytes
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes;
        let mut word = || take_u64(&mut rest);
        let header =
            Self { generation: word()?, audited: word()?, sessions: word()?, salt: word()? };
        bytes.starts_with(&header.encode()).then_some(header)
    }
}

fn encode_entry(changes: &[Change], salt: u64, entry: &mut Vec<u8>) {
    entry.resize(ENTRY_HEADER, 0);
    for (key, value) in changes {
        entry.extend((key.len() as u16).to_le_bytes());
        entry.extend(value.as_ref().map_or(REMOVED, |value| value.len() as u64).to_le_bytes());
        entry.extend_from_slice(key);
        entry.extend_from_slice(value.as_deref().unwrap_or_default());
    }
    let (header, body) = entry.split_at_mut(ENTRY_HEADER);
    let words = [salt, body.len() as u64, checksum(body)].map(u64::to_le_bytes);
    header.copy_from_slice(words.as_flattened());
}

/// The body of the entry that `bytes` begin with, if it is whole and of this generation.
fn take_entry<'a>(bytes: &mut &'a [u8], salt: u64) -> Option<&'a [u8]> {
    let mut rest = *bytes;
    take_u64(&mut rest).filter(|found| *found == salt)?;
    let (len, sum) = (take_u64(&mut rest)?, take_u64(&mut rest)?);
    let body = take(&mut rest, len).filter(|body| checksum(body) == sum)?;
    *bytes = rest;
    Some(body)
}

fn decode_changes(mut body: &[u8], changes: &mut Vec<Change>) -> Option<()> {
    while !body.is_empty() {
        let key_len = u16::from_le_bytes(take(&mut body, 2)?.try_into().ok()?);
        let value_len = take_u64(&mut body)?;
        let key = take(&mut body, key_len.into())?.to_vec();
        let value = if value_len == REMOVED { None } else { Some(take(&mut body, value_len)?) };
        changes.push((key, value.map(<[u8]>::to_vec)));
    }
    Some(())
}

pub(super) fn take<'a>(bytes: &mut &'a [u8], len: u64) -> Option<&'a [u8]> {
    bytes.split_off(..usize::try_from(len).ok()?)
}

pub(super) fn take_u64(bytes: &mut &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(take(bytes, 8)?.try_into().ok()?))
}

pub(super) fn checksum(bytes: &[u8]) -> u64 {
    let digest = sha1_smol::Sha1::from(bytes).digest().bytes();
    u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
}

fn new_salt() -> u64 {
    // Never zero, which is what unused space holds.
    RandomState::new().hash_one(()) | 1
}
