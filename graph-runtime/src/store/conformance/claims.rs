//! One writer at a time.

use std::{sync::Arc, task::Poll, time::Duration};

use tokio::time::timeout;

use super::{AnyStore, claim, create, head, records, stored_head};
use crate::store::{ClaimMode, Filter, Records, StoreError, Writer};

/// Long enough to see that something does not happen.
const A_WHILE: Duration = Duration::from_millis(50);

pub(super) async fn a_claim_alone_stores_nothing(store: AnyStore) {
    let (_writer, found) = store.claim("t", ClaimMode::Refuse).await.unwrap();
    assert_eq!(found, None);
    assert_eq!(store.head("t").await.unwrap(), None);
    assert_eq!(store.list(Filter::All, None, 10).await.unwrap(), []);
}

pub(super) async fn an_impossible_id_is_refused(store: AnyStore) {
    for id in [String::new(), "é".repeat(257), "x".repeat(100_000)] {
        let refused = store.claim(&id, ClaimMode::Refuse).await;
        assert_matches!(refused.err(), Some(StoreError::Invalid(_)));
        assert_eq!(store.head(&id).await.unwrap(), None);
    }
}

pub(super) async fn one_of_many_claims_wins(store: AnyStore) {
    let mut claims = tokio::task::JoinSet::new();
    for _ in 0..16 {
        let store = Arc::clone(&store);
        claims.spawn(async move { store.claim("t", ClaimMode::Refuse).await });
    }
    let claims = claims.join_all().await;
    assert_eq!(claims.iter().filter(|claim| claim.is_ok()).count(), 1);
    assert_eq!(claims.iter().filter(|claim| matches!(claim, Err(StoreError::Busy))).count(), 15);
}

pub(super) async fn a_released_or_dropped_claim_is_free_at_once(store: AnyStore) {
    let is_active = async || store.head("t").await.unwrap().unwrap().active;
    let first = create(&store, "t", &head(0..1)).await;
    assert!(is_active().await);
    assert!(store.list(Filter::All, None, 1).await.unwrap()[0].active);
    first.release().await;
    assert!(!is_active().await);
    assert_cannot_write(&store, &first).await;

    let mut writer = claim(&store, "t").await;
    let mut epoch = first.epoch();
    first.release().await;
    drop(first);
    assert!(is_active().await, "an earlier writer gave up a later one's claim");
    for end in 2..10 {
        assert!(writer.epoch() > epoch);
        epoch = writer.epoch();
        writer.append(&records("t", end - 1..end), &head(0..end)).await.unwrap();
        drop(writer);
        writer = claim(&store, "t").await;
    }
}

pub(super) async fn a_writer_that_winds_down_is_waited_for(store: AnyStore) {
    let writer = create(&store, "t", &head(0..1)).await;
    writer.wind_down();
    let mut next = store.claim("t", ClaimMode::Refuse);
    assert!(timeout(A_WHILE, &mut next).await.is_err(), "the claim did not wait");
    let finish = tokio::spawn(async move { writer.append(&records("t", 1..2), &head(0..2)).await });
    assert_eq!(next.await.unwrap().1, Some(head(0..2)));
    finish.await.unwrap().unwrap();
}

pub(super) async fn a_takeover_fences_the_writer(store: AnyStore) {
    let old = create(&store, "t", &head(0..1)).await;
    assert!(timeout(A_WHILE, old.fenced()).await.is_err(), "fenced with no cause");
    let old_epoch = old.epoch();
    let lets_go = tokio::spawn(async move { old.fenced().await });
    let (new, found) = store.claim("t", ClaimMode::TakeOver).await.unwrap();
    lets_go.await.unwrap();
    assert_eq!(found, Some(head(0..1)));
    assert!(new.epoch() > old_epoch);
    new.append(&records("t", 1..2), &head(0..2)).await.unwrap();
}

pub(super) async fn a_takeover_does_not_wait_for_ever(store: AnyStore) {
    let old = create(&store, "t", &head(0..1)).await;
    let (new, _) = store.claim("t", ClaimMode::TakeOver).await.unwrap();
    old.fenced().await;
    assert_cannot_write(&store, &old).await;
    drop(old);
    assert_matches!(store.claim("t", ClaimMode::Refuse).await.err(), Some(StoreError::Busy));
    new.append(&records("t", 1..2), &head(0..2)).await.unwrap();
}

pub(super) async fn an_abandoned_append_lands_before_the_next_claim_or_never(store: AnyStore) {
    let mut writer = create(&store, "t", &head(0..1)).await;
    let mut end = 1;
    for round in 0..40 {
        let (record, next_head) = (records("t", end..end + 1), head(0..end + 1));
        let mut append = writer.append(&record, &next_head);
        for _ in 0..=round % 4 {
            if std::future::poll_fn(|cx| Poll::Ready(append.as_mut().poll(cx).is_ready())).await {
                break;
            }
            tokio::task::yield_now().await;
        }
        drop(append);
        drop(writer);

        let (next, found) = store.claim("t", ClaimMode::Refuse).await.unwrap();
        end = found.unwrap().end;
        next.append(&Records::default(), &head(0..end)).await.unwrap();
        assert_eq!(stored_head(&store, "t").await, Some(head(0..end)));
        writer = next;
    }
    assert_eq!(store.read("t", 0..end).await.unwrap(), records("t", 0..end));
}

async fn assert_cannot_write(store: &AnyStore, writer: &Arc<dyn Writer>) {
    let late = writer.append(&records("late", 1..2), &head(0..2)).await;
    assert_matches!(late, Err(StoreError::Fenced));
    assert_matches!(writer.delete().await, Err(StoreError::Fenced));
    assert_eq!(stored_head(store, "t").await, Some(head(0..1)));
}
