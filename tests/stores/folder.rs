//! Opening and closing a folder.

use std::{fs, path::Path};

use futures::FutureExt;
use graph_runtime::{
    prelude::*,
    store::{ClaimMode, StoreError},
};

use crate::support::{extend, files, head, read_all, records};

#[tokio::test]
async fn a_dropped_store_reopens_with_its_data_and_later_epochs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("not/there/yet");
    let mut epoch = 0;
    for round in 0..10 {
        let store = SledStore::open(&path).unwrap();
        assert_eq!(store.get(b"round").await.unwrap(), (round > 0).then(|| vec![round - 1]));
        store.set(b"round", Some(&[round])).await.unwrap();
        extend(&store.clone(), "t", 3, 5000).await.unwrap();
        let expected = records(0..u64::from(round + 1) * 3, 5000);
        assert!(read_all(&store, "t").await.unwrap() == Some(expected));

        let (writer, _) = store.claim("never stored", ClaimMode::Refuse).await.unwrap();
        assert!(writer.epoch() > epoch);
        epoch = writer.epoch();
    }
}

#[tokio::test]
async fn a_writer_keeps_the_folder_open_and_its_last_write_lands() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let (writer, _) = store.claim("t", ClaimMode::Refuse).await.unwrap();
    drop(store);
    let own = Some(std::process::id());
    let second = SledStore::open(folder.path());
    assert!(matches!(second, Err(StoreError::InUse { pid, .. }) if pid == own));

    let _abandoned = writer.append(&records(0..1, 100_000), &head(0..1)).now_or_never();
    drop(writer);
    let store = SledStore::open(folder.path()).unwrap();
    assert!(read_all(&store, "t").await.unwrap() == Some(records(0..1, 100_000)));
}

#[test]
fn a_folder_of_other_files_is_left_alone() {
    for name in ["notes.md", "data", "data/table.csv", "db"] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, "mine").unwrap();
        let error = SledStore::open(folder.path()).unwrap_err();
        assert!(matches!(error, StoreError::NotAStore { .. }), "{error}");
        assert_eq!(files(folder.path()), [Path::new(name)]);
    }
}

#[tokio::test]
async fn other_files_beside_a_store_do_no_harm() {
    let folder = tempfile::tempdir().unwrap();
    extend(&SledStore::open(folder.path()).unwrap(), "t", 1, 10).await.unwrap();
    fs::write(folder.path().join("address.json"), "mine").unwrap();
    let stored = async || read_all(&SledStore::open(folder.path()).unwrap(), "t").await.unwrap();
    assert_eq!(stored().await, Some(records(0..1, 10)));

    fs::remove_dir_all(folder.path().join("data")).unwrap();
    assert_eq!(stored().await, None);
    assert_eq!(fs::read(folder.path().join("address.json")).unwrap(), b"mine");
}

#[test]
fn a_file_is_not_a_folder() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = SledStore::open(file.path()).unwrap_err();
    assert!(matches!(error, StoreError::NotAStore { .. }), "{error}");
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    SledStore::open(folder.path()).unwrap();
    fs::write(folder.path().join("data/format"), "graph-runtime store, format 2\r\n").unwrap();
    let contents =
        || files(folder.path()).into_iter().map(|f| fs::read(folder.path().join(f)).ok());
    let before: Vec<_> = contents().collect();

    let error = SledStore::open(folder.path()).unwrap_err();
    assert!(error.to_string().contains("has format 2, and this program reads up to 1"), "{error}");
    assert!(contents().eq(before));
}

#[test]
fn half_a_snapshot_from_a_kill_is_ignored() {
    let folder = tempfile::tempdir().unwrap();
    SledStore::open(folder.path()).unwrap();
    fs::write(folder.path().join("data/snap.7FFFFFFFFFFFFFFF.generating"), "half").unwrap();
    SledStore::open(folder.path()).unwrap();
}

#[cfg(unix)]
#[test]
fn the_folder_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("empty")).unwrap();
    for name in ["new", "empty"] {
        let store = SledStore::open(folder.path().join(name)).unwrap();
        assert_eq!(fs::metadata(store.path()).unwrap().permissions().mode() & 0o777, 0o700);
    }
}
