//! What the store takes on disk.

use std::path::Path;

use graph_runtime::{
    prelude::*,
    store::{ClaimMode, Head},
};

use crate::support::{extend, files, head, noise, records};

fn bytes_in(folder: &Path) -> u64 {
    files(folder).iter().map(|file| folder.join(file).metadata().unwrap().len()).sum()
}

#[tokio::test]
async fn a_thousand_appends_of_a_kilobyte_take_under_three_megabytes() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    extend(&store, "t", 1000, 1024).await.unwrap();
    assert!(bytes_in(folder.path()) < 3_000_000);
    drop(store);
    assert!(bytes_in(folder.path()) < 3_000_000);
}

#[tokio::test]
async fn the_space_of_deleted_threads_is_used_again() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let megabyte = records(0..10, 100_000);
    for thread in 0..60 {
        let (writer, _) = store.claim(&thread.to_string(), ClaimMode::Refuse).await.unwrap();
        writer.append(&megabyte, &head(0..10)).await.unwrap();
        writer.delete().await.unwrap();
    }
    drop(store);
    assert!(bytes_in(folder.path()) < 30_000_000, "{} bytes", bytes_in(folder.path()));
}

/// sled moves a large page to a file that it never syncs.
#[tokio::test]
async fn the_longest_keys_never_make_a_blob() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let write = async |thread: u64| {
        // Neighbours share all but their ends, and others nothing: no key can be shortened.
        let group = fastrand::Rng::with_seed(thread / 40).u32(..);
        let id = format!("{group:08x}{thread:x>504}");
        let (writer, _) = store.claim(&id, ClaimMode::Refuse).await.unwrap();
        let head = Head { due_ms: Some(1), ..head(0..8) };
        writer.append(&records(0..8, 8 + 4080 * usize::from(thread < 40)), &head).await.unwrap();
        store.set(&[id.as_bytes(), &noise(thread, 300)].concat(), Some(b"v")).await.unwrap();
    };
    futures::future::join_all((0..600).map(write)).await;
    drop(store);
    assert_eq!(files(&folder.path().join("data/blobs")).len(), 0);
}
