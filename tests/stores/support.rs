//! Small things that the tests share.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use graph_runtime::{
    prelude::*,
    store::{ClaimMode, Head, Records, StoreResult},
};

/// The head of a running thread that holds the records `numbers`.
pub(crate) fn head(numbers: Range<u64>) -> Head {
    Head {
        graph: "Graph".into(),
        nonce: 7,
        status: Status::Running,
        next: Some("node".into()),
        step: numbers.end,
        updated_ms: 1_700_000_000_000,
        due_ms: None,
        start: numbers.start,
        base: numbers.start,
        end: numbers.end,
    }
}

/// Bytes that depend only on `seed`.
pub(crate) fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut period = vec![0; len.min(10_007)];
    fastrand::Rng::with_seed(seed).fill(&mut period);
    let mut bytes = period.repeat(len.div_ceil(10_007));
    bytes.truncate(len);
    bytes
}

/// The records `numbers`, of `len` bytes each.
pub(crate) fn records(numbers: Range<u64>, len: usize) -> Records {
    numbers.map(|number| noise(number, len)).collect()
}

/// Adds `count` of [`records`] to `thread`, one append each.
pub(crate) async fn extend(
    store: &SledStore,
    thread: &str,
    count: u64,
    len: usize,
) -> StoreResult<()> {
    let (writer, found) = store.claim(thread, ClaimMode::Refuse).await?;
    let end = found.map_or(0, |head| head.end);
    for number in end..end + count {
        writer.append(&records(number..number + 1, len), &head(0..number + 1)).await?;
    }
    Ok(())
}

/// Every record of `thread`, or `None` if it is unknown.
pub(crate) async fn read_all(store: &SledStore, thread: &str) -> StoreResult<Option<Records>> {
    let Some(info) = store.head(thread).await? else { return Ok(None) };
    store.read(thread, info.head.start..info.head.end).await.map(Some)
}

/// Every file under `folder`, in order, relative to it.
pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            found.extend(files(&entry.path()).iter().map(|inner| name.join(inner)));
        } else {
            found.push(name);
        }
    }
    found.sort();
    found
}

/// How many rounds a fault test runs: `quick`, unless `STORE_ROUNDS` says otherwise.
pub(crate) fn rounds(quick: u64) -> u64 {
    std::env::var("STORE_ROUNDS").map_or(quick, |rounds| rounds.parse().unwrap())
}
