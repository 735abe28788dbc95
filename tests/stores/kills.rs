//! Real processes, killed or in each other's way.

use graph_runtime::{prelude::*, store::StoreError};

use crate::{
    damage::copy,
    support::{extend, read_all, records, rounds},
    workload::Workload,
};

#[tokio::test]
async fn a_kill_at_any_moment_loses_nothing_acknowledged() {
    let folder = tempfile::tempdir().unwrap();
    let mut workload = Workload::new(300_000);
    for round in 0..rounds(24) {
        workload.run_and_kill(folder.path(), round);
        // Most writers start on what another kill left.
        if round % 3 == 2 {
            workload.verify(folder.path()).await;
        }
    }
}

#[tokio::test]
async fn a_kill_while_the_store_is_made_leaves_one_that_opens() {
    for round in 0..rounds(24) {
        let folder = tempfile::tempdir().unwrap();
        let mut workload = Workload::new(1000);
        workload.run_and_kill(folder.path(), round * 2);
        workload.verify(folder.path()).await;
    }
}

#[tokio::test]
async fn a_second_process_is_told_who_holds_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let mut workload = Workload::new(1000);
    let mut holder = workload.start(folder.path());
    workload.await_appends(&mut holder, 1);

    let error = SledStore::open(folder.path()).unwrap_err();
    let (path, id) = (folder.path().display(), holder.id());
    assert_eq!(error.to_string(), format!("the store at {path} is in use by process {id}"));
    let StoreError::InUse { folder: named, pid } = error else { panic!("{error:?}") };
    assert_eq!((&*named, pid), (folder.path(), Some(id)));

    workload.await_appends(&mut holder, 1);
    workload.kill(holder);
    workload.verify(folder.path()).await;
}

/// The journal moves to sled in several batches. The writer's own commits are what fill it.
#[tokio::test]
async fn a_kill_between_two_batches_loses_nothing() {
    const THREADS: u64 = 3000;
    let folder = tempfile::tempdir().unwrap();
    let store = &SledStore::open(folder.path()).unwrap();
    let write = async |thread| extend(store, &format!("old {thread}"), 1, 300).await.unwrap();
    futures::future::join_all((0..THREADS).map(write)).await;

    for megabytes in [1, 2, 3] {
        let (crashed, mut workload) = (copy(folder.path()), Workload::new(1000));
        let mut process = workload.start(crashed.path());
        let (db, started) = (crashed.path().join("data/db"), std::time::Instant::now());
        workload.await_appends(&mut process, 1);
        while db.metadata().unwrap().len() <= megabytes << 20 {
            assert!(started.elapsed().as_secs() < 300, "the journal never moved");
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        workload.kill(process);

        // Once as the kill left it, and once with the move repeated.
        for _ in 0..2 {
            let store = SledStore::open(crashed.path()).unwrap();
            for thread in 0..THREADS {
                let found = read_all(&store, &format!("old {thread}")).await.unwrap();
                assert!(found == Some(records(0..1, 300)), "thread {thread}");
            }
        }
    }
}
