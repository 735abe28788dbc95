//! Pages of threads.

use super::{AnyStore, awkward_ids, create, head};
use crate::store::{Filter, Head, Records, Status};

pub(super) async fn pages_follow_the_order_of_bytes(store: AnyStore) {
    let ids = awkward_ids();
    // Deadlines run against the order of ids.
    for (due, id) in ids.iter().rev().enumerate() {
        create(&store, id, &Head { due_ms: Some(due as u64), ..head(0..1) }).await;
    }
    for filter in [Filter::All, Filter::Status(Status::Running), Filter::DueBy(u64::MAX)] {
        let mut after = None;
        for expected in ids.chunks(3) {
            assert_eq!(page(&store, filter, after, 3).await, expected);
            after = expected.last().map(String::as_str);
        }
        assert!(page(&store, filter, after, 3).await.is_empty());
        assert!(page(&store, filter, None, 0).await.is_empty());
        assert_eq!(page(&store, filter, Some(""), usize::MAX).await, ids);
        assert_eq!(page(&store, filter, Some("b"), 1).await, ["e\u{301}"]);
    }
}

pub(super) async fn filters_follow_the_latest_head(store: AnyStore) {
    let writer = create(&store, "t", &head(0..1)).await;
    let deadlines = [Some(255), Some(256), None, Some(0), Some(0), Some(u64::MAX), None];
    for (status, due_ms) in Status::ALL.into_iter().flat_map(|s| deadlines.map(|due| (s, due))) {
        writer.append(&Records::default(), &Head { status, due_ms, ..head(0..1) }).await.unwrap();
        for asked in Status::ALL {
            let found = page(&store, Filter::Status(asked), None, 9).await;
            assert_eq!(found.len(), usize::from(asked == status), "{asked} when {status}");
        }
        for time in [0, 254, 255, 256, u64::MAX] {
            let found = page(&store, Filter::DueBy(time), None, 9).await;
            let is_due = due_ms.is_some_and(|due| due <= time);
            assert_eq!(found.len(), usize::from(is_due), "by {time} when due at {due_ms:?}");
        }
    }
}

async fn page(store: &AnyStore, filter: Filter, after: Option<&str>, limit: usize) -> Vec<String> {
    store.list(filter, after, limit).await.unwrap().into_iter().map(|info| info.id).collect()
}
