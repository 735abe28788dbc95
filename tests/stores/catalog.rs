//! Listing a large store without starting sled.

use std::{fs, path::Path};

use graph_runtime::{
    prelude::*,
    store::{ClaimMode, Filter, Head, StoreError, StoreResult, ThreadInfo},
};

use crate::{
    damage::{copy, edit},
    support::{extend, head, records},
};

const CATALOG: &str = "data/catalog";

/// Gives the thread this status and deadline, or with no status deletes it.
async fn set(stores: [&dyn Store; 2], thread: &str, status: Option<Status>, due_ms: Option<u64>) {
    for store in stores {
        let (writer, found) = store.claim(thread, ClaimMode::Refuse).await.unwrap();
        let end = found.map_or(0, |head| head.end);
        match status {
            Some(status) => {
                let head = Head { status, due_ms, ..head(0..end + 1) };
                writer.append(&records(end..end + 1, 8), &head).await.unwrap();
            }
            None => writer.delete().await.unwrap(),
        }
        writer.release().await;
    }
}

async fn pages(store: &dyn Store) -> StoreResult<Vec<Vec<ThreadInfo>>> {
    let others = [Filter::All, Filter::DueBy(5), Filter::DueBy(u64::MAX)];
    let mut pages = Vec::new();
    for filter in Status::ALL.map(Filter::Status).into_iter().chain(others) {
        for (after, limit) in [(None, usize::MAX), (None, 1), (Some("b"), 2), (Some("zz"), 9)] {
            pages.push(store.list(filter, after, limit).await?);
        }
    }
    Ok(pages)
}

async fn listed(folder: &Path) -> StoreResult<Vec<Vec<ThreadInfo>>> {
    pages(&SledStore::open(folder)?).await
}

/// With sled's own files spoiled, only the catalog can answer.
async fn assert_catalogued(folder: &Path, model: &MemoryStore) {
    let spoiled = copy(folder);
    edit(spoiled.path(), "data/db", |db| db.fill(0));
    let store = SledStore::open(spoiled.path()).unwrap();
    assert_eq!(pages(&store).await.unwrap(), pages(model).await.unwrap());
    assert!(matches!(store.get(b"key").await, Err(StoreError::Damaged { .. })));
}

#[tokio::test]
async fn listings_are_right_whatever_became_of_the_catalog() {
    let (folder, model) = (tempfile::tempdir().unwrap(), MemoryStore::new());
    let open = || SledStore::open(folder.path()).unwrap();
    let assert_right = async |folder: &Path| {
        assert_eq!(listed(folder).await.unwrap(), pages(&model).await.unwrap());
    };

    let store = open();
    for (due, id) in (3..).zip(["a", "b", "c", "d\0", "é"]) {
        set([&store, &model], id, Some(Status::ALL[due as usize % 3]), Some(due)).await;
    }
    drop(store);
    assert!(!folder.path().join(CATALOG).exists());

    // A long session, in which the journal fills many times.
    let store = open();
    extend(&store, "large", 170, 100_000).await.unwrap();
    let (writer, _) = model.claim("large", ClaimMode::Refuse).await.unwrap();
    writer.append(&records(0..170, 8), &head(0..170)).await.unwrap();
    writer.release().await;
    drop(store);
    assert_catalogued(folder.path(), &model).await;
    let older = fs::read(folder.path().join(CATALOG)).unwrap();

    // A short one, which begins with a listing.
    let store = open();
    pages(&store).await.unwrap();
    set([&store, &model], "a", None, None).await;
    set([&store, &model], "b", Some(Status::Done), None).await;
    set([&store, &model], "bb", Some(Status::Paused), Some(1)).await;
    assert_eq!(pages(&store).await.unwrap(), pages(&model).await.unwrap());
    let crashed = copy(folder.path());
    drop(store);
    assert_catalogued(folder.path(), &model).await;
    assert_right(crashed.path()).await;
    assert_catalogued(crashed.path(), &model).await;

    type Spoiler<'a> = &'a dyn Fn(&mut Vec<u8>);
    let spoilers: [Spoiler<'_>; 4] = [
        &|bytes| bytes.clone_from(&older),
        &|bytes| bytes.truncate(bytes.len() / 2),
        &|bytes| bytes[20] ^= 1,
        &Vec::clear,
    ];
    for spoil in spoilers {
        edit(folder.path(), CATALOG, spoil);
        assert_right(folder.path()).await;
        assert_catalogued(folder.path(), &model).await;
    }
}
