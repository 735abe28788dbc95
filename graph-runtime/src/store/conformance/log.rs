//! Heads and records.

use std::sync::Arc;

use super::{AnyStore, awkward_ids, claim, create, head, pattern, records, stored_head};
use crate::store::{ClaimMode, Filter, Head, Records, Status, StoreError};

pub(super) async fn what_is_appended_is_read_back(store: AnyStore) {
    let writer = create(&store, "t", &head(0..3)).await;
    writer.append(&records("t", 3..5), &head(0..5)).await.unwrap();
    let last = Head {
        graph: "Đồ thị".into(),
        status: Status::Sleeping,
        next: None,
        updated_ms: u64::MAX,
        due_ms: Some(u64::MAX),
        base: 4,
        ..head(0..5)
    };
    writer.append(&Records::default(), &last).await.unwrap();
    writer.release().await;

    assert_eq!(stored_head(&store, "t").await.as_ref(), Some(&last));
    assert_eq!(store.claim("t", ClaimMode::Refuse).await.unwrap().1, Some(last));
    for numbers in [0..5, 0..1, 1..2, 2..4, 4..5, 5..5] {
        assert_eq!(store.read("t", numbers.clone()).await.unwrap(), records("t", numbers));
    }
    for numbers in [0..6, 5..6, 0..u64::MAX, u64::MAX - 1..u64::MAX] {
        assert_matches!(store.read("t", numbers).await, Err(StoreError::Missing));
    }
    assert_matches!(store.read("other", 0..1).await, Err(StoreError::Missing));
}

pub(super) async fn a_log_may_begin_at_any_number(store: AnyStore) {
    for start in [254, (1 << 32) - 2] {
        let id = start.to_string();
        let _writer = create(&store, &id, &head(start..start + 4)).await;
        let found = store.read(&id, start + 1..start + 4).await.unwrap();
        assert_eq!(found, records(&id, start + 1..start + 4));
        assert_matches!(store.read(&id, start - 1..start + 1).await, Err(StoreError::Missing));
    }
}

pub(super) async fn raising_the_start_removes_records(store: AnyStore) {
    let writer = create(&store, "t", &head(0..10)).await;
    let mut end = 10;
    // Into the middle of an append, to its end, into the new records, and past them all.
    for kept in [3..10, 4..12, 12..13, 15..17, 18..18, 18..20] {
        writer.append(&records("t", end..kept.end), &head(kept.clone())).await.unwrap();
        end = kept.end;
        assert_matches!(store.read("t", kept.start - 1..end).await, Err(StoreError::Missing));
        assert_eq!(store.read("t", kept.clone()).await.unwrap(), records("t", kept));
    }
}

pub(super) async fn a_gap_is_refused(store: AnyStore) {
    let writer = claim(&store, "t").await;
    let early = writer.append(&records("t", 3..4), &head(2..4)).await;
    assert_matches!(early, Err(StoreError::Invalid(_)));
    assert_eq!(stored_head(&store, "t").await, None);

    writer.append(&records("t", 2..4), &head(2..4)).await.unwrap();
    for wrong in [2..4, 2..6, 1..5] {
        let refused = writer.append(&records("t", 4..5), &head(wrong)).await;
        assert_matches!(refused, Err(StoreError::Invalid(_)));
    }
    assert_eq!(stored_head(&store, "t").await, Some(head(2..4)));
    writer.append(&records("t", 4..5), &head(2..5)).await.unwrap();
}

pub(super) async fn a_deleted_thread_leaves_nothing(store: AnyStore) {
    let writer = create(&store, "t", &Head { due_ms: Some(1), ..head(0..5) }).await;
    writer.delete().await.unwrap();
    writer.delete().await.unwrap();
    assert_eq!(stored_head(&store, "t").await, None);
    assert_matches!(store.read("t", 0..1).await, Err(StoreError::Missing));
    for filter in [Filter::All, Filter::Status(Status::Running), Filter::DueBy(u64::MAX)] {
        assert_eq!(store.list(filter, None, 10).await.unwrap(), []);
    }
    assert_matches!(store.claim("t", ClaimMode::Refuse).await.err(), Some(StoreError::Busy));

    writer.append(&records("again", 0..2), &head(0..2)).await.unwrap();
    assert_eq!(store.read("t", 0..2).await.unwrap(), records("again", 0..2));
    assert_matches!(store.read("t", 0..3).await, Err(StoreError::Missing));

    writer.delete().await.unwrap();
    writer.release().await;
    let (next, found) = store.claim("t", ClaimMode::Refuse).await.unwrap();
    assert_eq!(found, None);
    assert!(next.epoch() > writer.epoch());
}

pub(super) async fn records_may_be_many_or_large(store: AnyStore) {
    let writer = create(&store, "t", &head(0..1000)).await;
    let sizes = [0, 1, 4087, 4088, 4089, 4096, 8184, 8185, 200_000, 0, 64 << 20];
    let large: Records = sizes.into_iter().map(pattern).collect();
    let end = 1000 + large.len() as u64;
    writer.append(&large, &head(0..end)).await.unwrap();
    writer.append(&records("t", end..end + 1), &head(0..end + 1)).await.unwrap();

    assert_eq!(store.read("t", 0..1000).await.unwrap(), records("t", 0..1000));
    assert!(store.read("t", 1000..end).await.unwrap() == large, "large records changed");
}

pub(super) async fn threads_never_mix(store: AnyStore) {
    let ids = awkward_ids();
    let mut writers = Vec::new();
    for id in &ids {
        writers.push(create(&store, id, &head(0..3)).await);
    }
    for writer in writers.iter().step_by(2) {
        writer.delete().await.unwrap();
    }
    for (index, id) in ids.iter().enumerate() {
        let expected = (index % 2 == 1).then(|| records(id, 0..3));
        assert_eq!(store.read(id, 0..3).await.ok(), expected, "{id:?}");
    }
}

pub(super) async fn readers_see_whole_appends(store: AnyStore) {
    const END: u64 = 60;
    let mut tasks = tokio::task::JoinSet::new();
    for id in (0..16).map(|index| index.to_string()) {
        let writer = create(&store, &id, &head(0..3)).await;
        let (store, own_id) = (Arc::clone(&store), id.clone());
        tasks.spawn(async move {
            for end in (6..=END).step_by(3) {
                writer.append(&records(&own_id, end - 3..end), &head(0..end)).await.unwrap();
                tokio::task::yield_now().await;
            }
        });
        tasks.spawn(async move {
            let mut seen = 0;
            while seen < END {
                let end = stored_head(&store, &id).await.unwrap().end;
                assert!(end >= seen, "a head went back");
                assert_eq!(store.read(&id, 0..end).await.unwrap(), records(&id, 0..end));
                seen = end;
                tokio::task::yield_now().await;
            }
        });
    }
    tasks.join_all().await;
}
