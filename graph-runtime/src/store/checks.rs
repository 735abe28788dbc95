//! What every store refuses.

use std::ops::Range;

use super::{Head, Records, StoreError, StoreResult};

/// The longest thread id, in bytes.
pub const MAX_ID_BYTES: usize = 512;

/// Refuses an id that is empty or longer than [`MAX_ID_BYTES`].
pub fn check_id(thread: &str) -> StoreResult<()> {
    match thread.len() {
        1..=MAX_ID_BYTES => Ok(()),
        bytes => Err(StoreError::Invalid(format!(
            "a thread's id takes 1 to {MAX_ID_BYTES} bytes, and this one has {bytes}"
        ))),
    }
}

/// The number of the first of `records`, if they and `head` continue the log that holds the
/// numbers `stored`, which is `None` for a new thread.
pub fn check_append(
    stored: Option<Range<u64>>,
    records: &Records,
    head: &Head,
) -> StoreResult<u64> {
    let stored = stored.unwrap_or(head.start..head.start);
    let continues = stored.end.checked_add(records.len() as u64) == Some(head.end);
    if continues && (stored.start..=head.end).contains(&head.start) {
        return Ok(stored.end);
    }
    let (count, kept) = (records.len(), head.start..head.end);
    Err(StoreError::Invalid(format!(
        "{count} records cannot take a log from {stored:?} to {kept:?}"
    )))
}
