//! Files that are not as they were written.

use std::{fs, path::Path};

use graph_runtime::{
    prelude::*,
    store::{Records, StoreError, StoreResult},
};
use tempfile::TempDir;

use crate::support::{extend, files, noise, read_all, records, rounds};

const LEN: usize = 4000;

pub(crate) fn copy(from: &Path) -> TempDir {
    let to = tempfile::tempdir().unwrap();
    for file in files(from) {
        fs::create_dir_all(to.path().join(&file).parent().unwrap()).unwrap();
        fs::copy(from.join(&file), to.path().join(&file)).unwrap();
    }
    to
}

/// A store of `count` records as a crash leaves it, and as closing it does.
async fn crashed_and_closed(count: u64) -> (TempDir, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    extend(&store, "t", count, LEN).await.unwrap();
    (copy(folder.path()), folder)
}

pub(crate) fn edit(folder: &Path, file: impl AsRef<Path>, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(folder.join(&file)).unwrap();
    change(&mut bytes);
    fs::write(folder.join(file), bytes).unwrap();
}

/// Flips a bit in each copy of the record `number`.
fn spoil(number: u64) -> impl FnOnce(&mut Vec<u8>) {
    move |bytes| {
        let start = noise(number, 16);
        let places: Vec<_> =
            (0..bytes.len()).filter(|at| bytes[*at..].starts_with(&start)).collect();
        assert!(!places.is_empty());
        places.into_iter().for_each(|at| bytes[at] ^= 1);
    }
}

async fn load(folder: &TempDir) -> StoreResult<Option<Records>> {
    read_all(&SledStore::open(folder.path())?, "t").await
}

#[track_caller]
fn assert_damaged(loaded: StoreResult<Option<Records>>) {
    let loaded = loaded.map(|records| records.map(|records| records.len()));
    assert!(matches!(loaded, Err(StoreError::Damaged { .. })), "{loaded:?}");
}

#[tokio::test]
async fn a_damaged_record_is_reported_and_a_backup_works() {
    let (_, closed) = crashed_and_closed(700).await;
    for number in [0, 300, 699] {
        let damaged = copy(closed.path());
        edit(damaged.path(), "data/db", spoil(number));
        assert_damaged(load(&damaged).await);
        assert_damaged(load(&damaged).await);

        edit(damaged.path(), "data/db", |db| {
            *db = fs::read(closed.path().join("data/db")).unwrap()
        });
        assert!(load(&damaged).await.unwrap() == Some(records(0..700, LEN)));
    }
}

#[tokio::test]
async fn no_damage_to_a_closed_store_gives_a_wrong_answer() {
    let (_, closed) = crashed_and_closed(200).await;
    let expected = Some(records(0..200, LEN));
    let mut dice = fastrand::Rng::with_seed(1);
    let data = files(closed.path()).into_iter().filter(|file| file.starts_with("data"));
    for (file, round) in data.flat_map(|file| (0..rounds(6)).map(move |n| (file.clone(), n))) {
        let damaged = copy(closed.path());
        edit(damaged.path(), &file, |bytes| match (round, dice.usize(..bytes.len())) {
            (0 | 1, _) => bytes.clear(),
            (2, at) => bytes.truncate(at),
            (_, at) => bytes[at] ^= 1 << dice.u8(..8),
        });
        if round == 0 {
            fs::remove_file(damaged.path().join(&file)).unwrap();
        }
        match load(&damaged).await {
            Ok(found) => assert!(found == expected, "{file:?}, round {round}"),
            Err(StoreError::Damaged { .. }) => {}
            Err(StoreError::NewerFormat { .. }) if file.ends_with("format") => {}
            Err(error) => panic!("{file:?}, round {round}: {error}"),
        }
    }
}

/// Alone, sled would open as it was before the damaged batch.
#[tokio::test]
async fn a_log_that_sled_cuts_short_is_reported() {
    let (crashed, _) = crashed_and_closed(600).await;
    edit(crashed.path(), "data/db", spoil(100));
    assert_damaged(load(&crashed).await);
}

#[tokio::test]
async fn damage_before_the_journals_last_commit_is_reported() {
    let (crashed, _) = crashed_and_closed(10).await;
    edit(crashed.path(), "data/journal", spoil(8));
    assert_damaged(load(&crashed).await);
}

/// A known limit: nothing tells this from a write that the crash cut short.
#[tokio::test]
async fn after_a_crash_damage_to_the_last_commit_undoes_it() {
    let (crashed, _) = crashed_and_closed(10).await;
    edit(crashed.path(), "data/journal", spoil(9));
    assert!(load(&crashed).await.unwrap() == Some(records(0..9, LEN)));
}

/// sled skips the rest of a damaged segment, if later ones follow it.
#[tokio::test]
async fn after_a_crash_damage_deep_in_the_log_is_reported() {
    let (crashed, _) = crashed_and_closed(1200).await;
    for number in [0, 300, 600, 900] {
        let damaged = copy(crashed.path());
        edit(damaged.path(), "data/db", spoil(number));
        assert_damaged(load(&damaged).await);
    }
}

/// A head that sled skips leaves no gap behind: its thread would look new, or as it once was.
#[tokio::test]
async fn after_a_crash_no_damage_makes_a_thread_vanish() {
    const THREADS: u64 = 550;
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    for thread in 0..THREADS {
        extend(&store, &format!("thread {thread:04}"), 2, 4000).await.unwrap();
    }
    let crashed = copy(folder.path());
    let (mut dice, mut reported) = (fastrand::Rng::with_seed(2), 0);
    for round in 0..rounds(12) {
        let damaged = copy(crashed.path());
        edit(damaged.path(), "data/db", |db| {
            let at = dice.usize(..db.len());
            db[at] ^= 1;
        });
        // A second try must not take the loss for granted.
        let store = match SledStore::open(damaged.path()).or_else(|_| SledStore::open(&damaged)) {
            Err(StoreError::Damaged { .. }) => {
                reported += 1;
                continue;
            }
            store => store.unwrap(),
        };
        for thread in 0..THREADS {
            match read_all(&store, &format!("thread {thread:04}")).await {
                Ok(found) => assert!(found == Some(records(0..2, 4000)), "round {round}"),
                damaged => assert_damaged(damaged),
            }
        }
    }
    assert!(reported > 0, "no round hit anything that matters");
}
