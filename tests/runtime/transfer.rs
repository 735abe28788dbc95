//! Export and import.

use graph_runtime::prelude::*;

use crate::{
    support::refused,
    workload::{Ledger, assert_populated, populate, runner},
};

pub(crate) async fn sample_export() -> String {
    let (source, mut export) = (runner(MemoryStore::new()), Vec::new());
    populate(&source).await;
    let written = source.export(&mut export).await.unwrap();
    assert_eq!((written.threads, written.memories), (5, 1));
    String::from_utf8(export).unwrap()
}

#[tokio::test]
async fn threads_move_between_stores_unchanged_and_go_on() {
    let (export, folder) = (sample_export().await, tempfile::tempdir().unwrap());
    let (target, mut again) = (runner(SledStore::open(folder.path()).unwrap()), Vec::new());
    target.import(export.as_bytes()).await.unwrap();
    target.export(&mut again).await.unwrap();
    assert_eq!(String::from_utf8(again).unwrap(), export);
    assert_populated(&target).await;
}

#[tokio::test]
async fn an_export_saved_by_an_editor_imports_the_same() {
    let saved = format!("\u{feff}{}", sample_export().await.replace('\n', "\r\n\r\n"));
    let target = runner(MemoryStore::new());
    target.import(saved.trim_end().as_bytes()).await.unwrap();
    assert_populated(&target).await;
}

#[tokio::test]
async fn an_import_that_was_cut_short_says_so_and_can_be_run_again() {
    let (export, target) = (sample_export().await, runner(MemoryStore::new()));
    let three_lines: String = export.split_inclusive('\n').take(3).collect();
    refused(target.import(three_lines.as_bytes()).await, &["cut short after 2 threads"]);
    target.import(export.as_bytes()).await.unwrap();
    assert_populated(&target).await;
}

#[tokio::test]
async fn an_import_never_overwrites() {
    let target = runner(MemoryStore::new());
    target.thread("done").invoke(Ledger::update().note(Some("mine".into()))).await.unwrap();
    refused(target.import(sample_export().await.as_bytes()).await, &["line 3", "\"done\""]);
    let kept = target.thread("done").snapshot().await.unwrap();
    assert_eq!(kept.state.note.as_deref(), Some("mine"));
}

#[tokio::test]
async fn what_is_not_a_whole_export_is_named() {
    let export = sample_export().await;
    for (text, cause) in [
        (String::new(), "empty file"),
        ("id,status\n".into(), "not an export"),
        (export.replace("\"version\":1", "\"version\":2"), "version 2"),
        (export.replace("\"status\":\"failed\"", "\"status\":\"done\""), "checksum"),
        (export.repeat(2), "more follows"),
    ] {
        refused(runner(MemoryStore::new()).import(text.as_bytes()).await, &[cause]);
    }
}
