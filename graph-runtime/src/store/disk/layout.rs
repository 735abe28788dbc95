//! How threads and shared values lie in one ordered map.
//!
//! ```text
//! h, id                     the head
//! s, status, NUL, id        nothing: the index by status
//! d, due time, id           nothing: the index by deadline
//! v, key                    a shared value
//! z, id's length, id, n     record n
//! ```

use std::{
    collections::BTreeSet,
    ops::{
        ControlFlow::{Break, Continue},
        Range,
    },
};

use super::{
    fault::{Fault, Outcome},
    journal::{Change, take, take_u64},
    map::View,
    tree::UNAUDITED,
};
use crate::store::{Filter, Head, Records, Status, check_append};

const HEAD: u8 = b'h';
const STATUS: u8 = b's';
const DUE: u8 = b'd';
const VALUE: u8 = b'v';
/// A head says which records there must be, so they need no audit.
const RECORD: u8 = UNAUDITED;

/// The keys that a listing reads begin with these bytes.
pub(super) const LISTED: Range<u8> = DUE..STATUS + 1;

/// A longer shared key is cut here and ends in its hash. The rest goes with the value.
const VALUE_KEY_BYTES: usize = 500;

/// Something to make durable.
pub(super) enum Write {
    Append { thread: std::sync::Arc<str>, records: Records, head: Head },
    Delete { thread: std::sync::Arc<str> },
    Set { key: Vec<u8>, value: Option<Vec<u8>> },
}

impl View<'_> {
    pub(super) fn head(&self, thread: &str) -> Outcome<Option<Head>> {
        let decode = |bytes: Vec<u8>| rmp_serde::from_slice(&bytes).map_err(Fault::damaged);
        self.get(&head_key(thread))?.map(decode).transpose()
    }

    /// The records with these numbers, or `None` if the thread does not hold them all.
    pub(super) fn records(&self, thread: &str, numbers: Range<u64>) -> Outcome<Option<Records>> {
        let holds = |head: Head| head.start <= numbers.start && numbers.end <= head.end;
        if !self.head(thread)?.is_some_and(holds) {
            return Ok(None);
        }
        let mut records = Records::default();
        let (from, to) = (record_key(thread, numbers.start), record_key(thread, numbers.end));
        self.scan(&from, &to, |_, record| {
            records.push(record);
            Ok(Continue(()))
        })?;
        if records.len() as u64 != numbers.end - numbers.start {
            return Err(Fault::damaged(format!("records of the thread {thread:?} are missing")));
        }
        Ok(Some(records))
    }

    /// The ids of a page of threads.
    pub(super) fn ids(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> Outcome<Vec<String>> {
        let prefix = match filter {
            Filter::All => vec![HEAD],
            Filter::Status(status) => status_key(status, ""),
            Filter::DueBy(time) => return self.due_ids(time, after, limit),
        };
        let from = [&prefix, after.unwrap_or_default().as_bytes(), &[0]].concat();
        let mut ids = Vec::new();
        self.scan(&from, &past(&prefix), |key, _| {
            if ids.len() == limit {
                return Ok(Break(()));
            }
            ids.push(id(&key[prefix.len()..])?);
            Ok(Continue(()))
        })?;
        Ok(ids)
    }

    fn due_ids(&self, time: u64, after: Option<&str>, limit: usize) -> Outcome<Vec<String>> {
        let last = due_key(time, "");
        let mut ids = BTreeSet::new();
        self.scan(&[DUE], &past(&last), |key, _| {
            ids.insert(id(&key[last.len()..])?);
            Ok(Continue(()))
        })?;
        Ok(ids.into_iter().filter(|id| Some(id.as_str()) > after).take(limit).collect())
    }

    pub(super) fn value(&self, key: &[u8]) -> Outcome<Option<Vec<u8>>> {
        let stored_key = value_key(key);
        let entry = self.get(&stored_key)?.map(|stored| decode_value(&stored_key, &stored));
        Ok(entry.transpose()?.filter(|(found, _)| found == key).map(|(_, value)| value))
    }

    pub(super) fn values(&self, prefix: &[u8]) -> Outcome<Vec<(Vec<u8>, Vec<u8>)>> {
        let from = value_key(split_value_key(prefix).0);
        let mut found = Vec::new();
        self.scan(&from, &past(&from), |key, stored| {
            found.push(decode_value(key, stored)?);
            Ok(Continue(()))
        })?;
        found.retain(|(key, _)| key.starts_with(prefix));
        found.sort();
        Ok(found)
    }

    /// What `write` changes. No other write to its thread may be on its way.
    pub(super) fn changes(&self, write: Write) -> Outcome<Vec<Change>> {
        match write {
            Write::Append { thread, records, head } => {
                let old = self.head(&thread)?;
                let first =
                    check_append(old.as_ref().map(|old| old.start..old.end), &records, &head)
                        .map_err(|error| Fault::Invalid(error.to_string()))?;
                let mut changes = replace_head(&thread, old.as_ref(), Some(&head))?;
                let kept = (first..).zip(records.iter()).filter(|(n, _)| *n >= head.start);
                changes.extend(kept.map(|(n, bytes)| (record_key(&thread, n), Some(bytes.into()))));
                Ok(changes)
            }
            Write::Delete { thread } => replace_head(&thread, self.head(&thread)?.as_ref(), None),
            Write::Set { key, value } => {
                let tail = split_value_key(&key).1;
                let tail_len = (tail.len() as u64).to_le_bytes();
                Ok(vec![(value_key(&key), value.map(|value| [&tail_len, tail, &value].concat()))])
            }
        }
    }
}

/// Changes the head and the indexes, and removes the records that only `old` holds.
fn replace_head(thread: &str, old: Option<&Head>, new: Option<&Head>) -> Outcome<Vec<Change>> {
    let encoded = new.map(rmp_serde::to_vec).transpose().map_err(std::io::Error::other)?;
    let mut changes = vec![(head_key(thread), encoded)];
    let indexed = |head: &Head| (head.status, head.due_ms);
    if old.map(indexed) != new.map(indexed) {
        // Of two changes to one key, the later counts.
        for (head, value) in [(old, None), (new, Some(Vec::new()))] {
            let Some(head) = head else { continue };
            changes.extend(head.due_ms.map(|due| (due_key(due, thread), value.clone())));
            changes.push((status_key(head.status, thread), value));
        }
    }
    if let Some(old) = old {
        let gone = old.start..new.map_or(old.end, |new| new.start.min(old.end));
        changes.extend(gone.map(|number| (record_key(thread, number), None)));
    }
    Ok(changes)
}

fn head_key(thread: &str) -> Vec<u8> {
    [&[HEAD], thread.as_bytes()].concat()
}

fn record_key(thread: &str, number: u64) -> Vec<u8> {
    let len = (thread.len() as u16).to_be_bytes();
    [&[RECORD][..], &len, thread.as_bytes(), &number.to_be_bytes()].concat()
}

fn status_key(status: Status, thread: &str) -> Vec<u8> {
    [&[STATUS], status.as_str().as_bytes(), &[0], thread.as_bytes()].concat()
}

fn due_key(due_ms: u64, thread: &str) -> Vec<u8> {
    [&[DUE][..], &due_ms.to_be_bytes(), thread.as_bytes()].concat()
}

fn split_value_key(key: &[u8]) -> (&[u8], &[u8]) {
    key.split_at(key.len().min(VALUE_KEY_BYTES))
}

fn value_key(key: &[u8]) -> Vec<u8> {
    match split_value_key(key) {
        (whole, []) => [&[VALUE], whole].concat(),
        (start, _) => [&[VALUE], start, &sha1_smol::Sha1::from(key).digest().bytes()].concat(),
    }
}

fn decode_value(stored_key: &[u8], mut stored: &[u8]) -> Outcome<(Vec<u8>, Vec<u8>)> {
    let tail = take_u64(&mut stored).and_then(|len| take(&mut stored, len));
    let tail = tail.ok_or_else(|| Fault::damaged("a shared value cannot be read"))?;
    Ok(([split_value_key(&stored_key[1..]).0, tail].concat(), stored.to_vec()))
}

fn id(bytes: &[u8]) -> Outcome<String> {
    String::from_utf8(bytes.to_vec()).map_err(Fault::damaged)
}

/// The first key after all that start with `prefix`.
fn past(prefix: &[u8]) -> Vec<u8> {
    let mut key = prefix.to_vec();
    while key.pop_if(|byte| *byte == u8::MAX).is_some() {}
    if let Some(last) = key.last_mut() {
        *last += 1;
    }
    key
}
