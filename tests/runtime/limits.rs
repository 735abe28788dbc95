//! Input past a stated limit is refused, and the thread stays usable.

use std::io::{BufReader, Read, repeat};

use graph_runtime::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn ids_take_1_to_512_bytes() {
    let runner = Bench::new().runner::<Line>();
    for id in [String::new(), "x".repeat(513)] {
        refused(runner.thread(&id).invoke(Log::update()).await, &["1 to 512 bytes"]);
        refused(runner.thread(&id).snapshot().await, &["1 to 512 bytes"]);
    }
}

#[tokio::test]
async fn a_value_takes_at_most_64_mib() {
    let thread = Bench::new().thread::<Line>();
    refused(thread.invoke(Log::update().text("x".repeat(64 << 20))).await, &["64 MiB"]);
    assert!(matches!(thread.snapshot().await, Err(Error::UnknownThread(_))));
    let done = thread.invoke(Log::update().text("x".repeat(63 << 20))).await.unwrap();
    assert_eq!(done.state.text.len(), 63 << 20);
}

#[state]
struct Tree {
    value: Value,
}

graph! {
    enum Keeping(state: Tree) { #[pause] keep = _ }
    START -> keep -> END;
}

#[tokio::test]
async fn a_value_nests_to_about_128_levels() {
    let nested = |depth| Tree::update().value((0..depth).fold(json!(0), |inner, _| json!([inner])));
    let thread = Runner::<Keeping>::new((), MemoryStore::new()).thread("t");
    refused(thread.invoke(nested(200)).await, &["depth"]);
    assert_eq!(thread.invoke(nested(120)).await.unwrap().status, Status::Paused);
}

async fn each(_: &Log, _: &Cx, _: u64) -> Wrote {
    Ok(Log::update())
}

graph! {
    enum Endless(state: Log, probe: Probe) { each }
    START -> for item in 0_u64.. { each } -> END;
}

#[tokio::test]
async fn a_block_takes_at_most_a_million_items() {
    let thread = Bench::new().thread::<Endless>();
    refused(thread.invoke(Log::update()).await, &["items", "000"]);
    assert_eq!(thread.snapshot().await.unwrap().status, Status::Failed);
}

#[tokio::test]
async fn keys_take_at_most_a_kib() {
    let (cx, long) = (Context::test(()), "k".repeat(1025));
    let error = cx.step(&long, async { Ok(()) }).await.unwrap_err();
    assert!(error.to_string().contains("limit of 1024"), "{error}");
    refused(cx.memory().put("", &long, 0).await, &["1024 bytes"]);
}

#[tokio::test]
async fn an_endless_file_that_is_no_export_is_refused_at_once() {
    let mut endless = BufReader::new(repeat(b'x').take(u64::MAX));
    refused(Bench::new().runner::<Line>().import(&mut endless).await, &["not an export"]);
    assert!(u64::MAX - endless.get_ref().limit() < 1 << 20);
}
