//! Seeded fuzzing of the record decoder and the importer: an error or a result, never a panic.

use std::time::Duration;

use graph_runtime::{
    prelude::*,
    store::{ClaimMode, Head, Records},
};

use crate::{
    support::{refused, rounds},
    transfer::sample_export,
    workload::{SAMPLES, Workload, assert_populated, populate, runner},
};

fn mangle(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let at = random.usize(..bytes.len());
    match random.u8(..5) {
        0 => bytes[at] ^= 1 << random.u8(..8),
        1 => bytes[at] = random.u8(..12),
        2 => bytes.truncate(at + 1),
        // MessagePack's markers for huge strings, lists, maps and numbers.
        3 => drop(bytes.splice(at..=at, [0xdb + random.u8(..5), 0xff, 0xff, 0xff, 0xff])),
        _ => drop(bytes.splice(at..=at, [0xcf].into_iter().chain([0xff; 8]))),
    }
}

async fn logs() -> Vec<(Head, Vec<Vec<u8>>)> {
    let (source, mut logs) = (runner(MemoryStore::new()), Vec::new());
    populate(&source).await;
    for id in SAMPLES {
        let head = source.store().head(id).await.unwrap().unwrap().head;
        let log = source.store().read(id, 0..head.end).await.unwrap();
        logs.push((head, log.iter().map(<[u8]>::to_vec).collect()));
    }
    logs
}

async fn thread_of(head: &Head, log: &[Vec<u8>]) -> Thread<Workload> {
    let store = MemoryStore::new();
    let (writer, _) = store.claim("t", ClaimMode::Refuse).await.unwrap();
    writer.append(&log.iter().collect::<Records>(), head).await.unwrap();
    writer.release().await;
    runner(store).thread("t")
}

#[tokio::test(start_paused = true)]
async fn mangled_records_never_panic_or_hang() {
    let (logs, mut random, mut refusals) = (logs().await, fastrand::Rng::with_seed(4), 0);
    for _ in 0..rounds(1500) {
        let (head, mut log) = logs[random.usize(..logs.len())].clone();
        let (one, other) = (random.usize(..log.len()), random.usize(..log.len()));
        match random.u8(..6) {
            0 => log.swap(one, other),
            1 => log[one] = log[other].clone(),
            _ => mangle(&mut log[one], &mut random),
        }
        let thread = thread_of(&head, &log).await;
        let calls = async {
            refusals += u64::from(thread.snapshot().await.is_err());
            let _ = (thread.history().await, thread.fork(random.u64(..9), "fork").await);
            let _ = (thread.prune(1).await, thread.recover().await, thread.cancel().await);
        };
        tokio::time::timeout(Duration::from_secs(3600), calls).await.expect("a call hung");
    }
    assert!(refusals > rounds(1500) / 3, "only {refusals} of the changes were noticed");
}

#[tokio::test]
async fn a_damaged_or_newer_record_is_an_error_and_not_a_new_or_finished_thread() {
    let (head, log) = logs().await.swap_remove(0);
    for (record, cause) in [(&[1, 0xc1][..], "damaged"), (&[], "damaged"), (&[2], "format 2")] {
        let mut log = log.clone();
        *log.last_mut().unwrap() = record.into();
        let thread = thread_of(&head, &log).await;
        refused(thread.snapshot().await, &[cause]);
        refused(thread.recover().await, &[cause]);
        refused(thread.invoke(Default::default()).await, &[cause]);
    }
}

#[tokio::test]
async fn a_mangled_export_is_refused_or_imports_whole() {
    let (export, mut random) = (sample_export().await, fastrand::Rng::with_seed(5));
    for _ in 0..rounds(1500) / 5 {
        let (mut bytes, target) = (export.clone().into_bytes(), runner(MemoryStore::new()));
        mangle(&mut bytes, &mut random);
        match target.import(&*bytes).await {
            Ok(_) => assert_populated(&target).await,
            Err(error) => assert!(matches!(error, Error::Transfer(_)), "{error}"),
        }
    }
}
