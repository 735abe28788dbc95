//! Real processes, killed or in each other's way.

use graph_runtime::{prelude::*, store::StoreError};

use crate::{support::rounds, workload::Workload};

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
