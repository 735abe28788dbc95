//! A copy of the keys that list threads, by which a large store is listed without starting sled.
//!
//! sled takes time to start in proportion to all that it holds. The catalog is written when the
//! store closes, and never synced: one that is torn, or of another generation, is passed over.
//!
//! ```text
//! file:  entries in order of key, the journal's salt, checksum
//! entry: key's length, value's length, key, value
//! ```

use std::{fs, io, path::Path};

use super::journal::take;

const NAME: &str = "catalog";
/// A smaller sled starts within a few milliseconds.
const LARGE_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub(super) struct Catalog {
    bytes: Vec<u8>,
    /// Where each entry begins.
    starts: Vec<usize>,
}

impl Catalog {
    pub(super) fn is_worthwhile(folder: &Path) -> bool {
        fs::metadata(folder.join("db")).is_ok_and(|db| db.len() >= LARGE_BYTES)
    }

    /// The catalog of what sled held when the journal's generation with this `salt` began.
    pub(super) fn read(folder: &Path, salt: u64) -> Option<Self> {
        let bytes = fs::read(folder.join(NAME)).ok()?;
        let (checked, checksum) = bytes.split_last_chunk()?;
        let entries = checked.strip_suffix(&salt.to_le_bytes())?;
        if crc32fast::hash(checked).to_le_bytes() != *checksum {
            return None;
        }
        let (mut starts, mut rest) = (Vec::new(), entries);
        while !rest.is_empty() {
            starts.push(entries.len() - rest.len());
            take_entry(&mut rest)?;
        }
        Some(Self { bytes, starts })
    }

    /// Adds an entry to a new catalog, after all those with lesser keys.
    pub(super) fn push(&mut self, key: &[u8], value: &[u8]) {
        self.starts.push(self.bytes.len());
        self.bytes.extend((key.len() as u16).to_le_bytes());
        self.bytes.extend((value.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(value);
    }

    pub(super) fn write(mut self, folder: &Path, salt: u64) -> io::Result<()> {
        self.bytes.extend(salt.to_le_bytes());
        self.bytes.extend(crc32fast::hash(&self.bytes).to_le_bytes());
        fs::write(folder.join(NAME), self.bytes)
    }

    pub(super) fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.starting_at(key).next().filter(|(found, _)| *found == key).map(|(_, value)| value)
    }

    /// The keys from `first` on, with their values.
    pub(super) fn starting_at(
        &self,
        first: &[u8],
    ) -> impl Iterator<Item = (&[u8], &[u8])> + use<'_> {
        let entry = |start: &usize| take_entry(&mut &self.bytes[*start..]).unwrap_or_default();
        self.starts[self.starts.partition_point(|start| entry(start).0 < first)..].iter().map(entry)
    }
}

fn take_entry<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let key_len = u16::from_le_bytes(take(bytes, 2)?.try_into().ok()?);
    let value_len = u32::from_le_bytes(take(bytes, 4)?.try_into().ok()?);
    Some((take(bytes, key_len.into())?, take(bytes, value_len.into())?))
}
