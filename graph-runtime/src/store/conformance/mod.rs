//! The tests that every [`Store`] must pass.
//!
//! ```
//! use graph_runtime::{MemoryStore, store::conformance};
//!
//! #[tokio::main]
//! async fn main() {
//!     conformance::run(async || MemoryStore::new()).await;
//! }
//! ```
//!
//! They cover what can be seen from one process. What survives a crash is for a store's own tests.

macro_rules! assert_matches {
    ($value:expr, $pattern:pat) => {
        match $value {
            $pattern => {}
            other => panic!("expected {}, found {other:?}", stringify!($pattern)),
        }
    };
}

mod claims;
mod listing;
mod log;
mod model;
mod values;

use std::{ops::Range, pin::Pin, sync::Arc, time::Duration};

use super::{ClaimMode, Head, Records, Status, Store, Writer};

/// Far longer than any case takes, even on a busy machine.
const CASE_TIME_LIMIT: Duration = Duration::from_secs(300);

type AnyStore = Arc<dyn Store>;
type Case = fn(AnyStore) -> Pin<Box<dyn Future<Output = ()> + Send>>;

macro_rules! cases {
    ($($case:path),* $(,)?) => {
        &[$((stringify!($case), |store| Box::pin($case(store)))),*]
    };
}

const CASES: &[(&str, Case)] = cases![
    log::what_is_appended_is_read_back,
    log::a_log_may_begin_at_any_number,
    log::raising_the_start_removes_records,
    log::a_gap_is_refused,
    log::a_deleted_thread_leaves_nothing,
    log::records_may_be_many_or_large,
    log::threads_never_mix,
    log::readers_see_whole_appends,
    claims::a_claim_alone_stores_nothing,
    claims::an_impossible_id_is_refused,
    claims::one_of_many_claims_wins,
    claims::a_released_or_dropped_claim_is_free_at_once,
    claims::a_writer_that_winds_down_is_waited_for,
    claims::a_takeover_fences_the_writer,
    claims::a_takeover_does_not_wait_for_ever,
    claims::an_abandoned_append_lands_before_the_next_claim_or_never,
    listing::pages_follow_the_order_of_bytes,
    listing::filters_follow_the_latest_head,
    values::values_are_set_replaced_and_removed,
    values::a_scan_gives_exactly_its_prefix,
    model::random_work_matches_a_model,
];

/// Runs every case, each on an empty store from `new_store`. It needs tokio's timers.
///
/// # Panics
///
/// If any case fails, naming each one that did.
pub async fn run<S: Store>(mut new_store: impl AsyncFnMut() -> S) {
    let mut failed = Vec::new();
    for (name, case) in CASES {
        let case = case(Arc::new(new_store().await));
        match tokio::spawn(tokio::time::timeout(CASE_TIME_LIMIT, case)).await {
            Ok(Ok(())) => {}
            Ok(Err(_)) => failed.push(format!("{name}: it hung")),
            Err(panic) => failed.push(format!("{name}: {panic}")),
        }
    }
    assert!(failed.is_empty(), "the store breaks its contract:\n{}", failed.join("\n"));
}

/// The head of a running thread that holds the records `numbers`.
fn head(numbers: Range<u64>) -> Head {
    Head {
        graph: "Graph".into(),
        nonce: u64::MAX - 1,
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

/// The records `numbers` of `thread`, each unlike any other.
fn records(thread: &str, numbers: Range<u64>) -> Records {
    numbers.map(|number| format!("{number} of {thread}")).collect()
}

/// Bytes in which no stretch can stand in for another.
fn pattern(len: usize) -> Vec<u8> {
    let period: Vec<u8> = (0..=250).collect();
    let mut bytes = period.repeat(len.div_ceil(period.len()));
    bytes.truncate(len);
    bytes
}

async fn claim(store: &AnyStore, thread: &str) -> Arc<dyn Writer> {
    store.claim(thread, ClaimMode::Refuse).await.expect("a free thread can be claimed").0
}

/// Stores a new thread, and gives its writer.
async fn create(store: &AnyStore, thread: &str, head: &Head) -> Arc<dyn Writer> {
    let writer = claim(store, thread).await;
    writer.append(&records(thread, head.start..head.end), head).await.unwrap();
    writer
}

async fn stored_head(store: &AnyStore, thread: &str) -> Option<Head> {
    store.head(thread).await.unwrap().map(|info| info.head)
}

/// Ids that a careless encoding would confuse, in the order of their bytes.
fn awkward_ids() -> Vec<String> {
    let short = ["\0", "%", "'; --", "../a", "A", "_", "a", "a\0", "a\0\0", "a\u{1}", "a ", "a/b"];
    let wide = ["e\u{301}", "é", "\u{ffff}", "🧵", "\u{10ffff}"];
    let mut ids: Vec<_> = short.into_iter().chain(wide).map(String::from).collect();
    ids.extend(["x".repeat(511), "x".repeat(512), "x".repeat(511) + "y"]);
    ids.sort();
    ids
}
