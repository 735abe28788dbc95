//! Power cuts, full disks and read-only disks, on small mounts of the tests' own.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    process::Command,
};

use graph_runtime::{
    prelude::*,
    store::{StoreError, StoreResult},
};
use tempfile::TempDir;

use crate::{
    support::{extend, read_all, records, rounds},
    workload::Workload,
};

/// A long commit interval, so that only what is synced reaches the image.
const MOUNT_OPTIONS: &str = "loop,commit=600";

/// An ext4 file system in an image file.
struct Disk {
    scratch: TempDir,
}

impl Disk {
    fn new(size: &str) -> Self {
        let disk = Self { scratch: tempfile::tempdir().unwrap() };
        fs::create_dir(disk.root()).unwrap();
        disk.run(&format!("truncate -s {size} image"));
        disk.run("mkfs.ext4 -q -b 4096 -m 0 image");
        disk.run(&format!("mount -o {MOUNT_OPTIONS} image root"));
        disk
    }

    fn root(&self) -> PathBuf {
        self.scratch.path().join("root")
    }

    /// Goes on with only what has reached the image.
    fn cut_power(&self) {
        self.run("cp --sparse=always image copy");
        self.run("umount root");
        self.run("mv copy image");
        self.run(&format!("mount -o {MOUNT_OPTIONS} image root"));
    }

    /// Leaves about `free` bytes, until the file that this gives is removed.
    fn fill(&self, free: u64) -> PathBuf {
        let path = self.root().join("filler");
        let mut filler = fs::File::create(&path).unwrap();
        // Syncing gives back what the file system had set aside.
        for _ in 0..2 {
            let full = io::copy(&mut io::repeat(1), &mut filler).unwrap_err();
            assert_eq!(full.kind(), ErrorKind::StorageFull);
            filler.sync_all().unwrap();
        }
        filler.set_len(filler.metadata().unwrap().len() - free).unwrap();
        filler.sync_all().unwrap();
        path
    }

    fn succeeds(&self, command: &str) -> bool {
        let mut words = command.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.scratch).status().is_ok_and(|exit| exit.success())
    }

    #[track_caller]
    fn run(&self, command: &str) {
        assert!(self.succeeds(command), "`{command}` failed");
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        self.succeeds("umount root");
    }
}

#[track_caller]
fn assert_refused<T>(result: StoreResult<T>, store: &Path, kind: ErrorKind) {
    let error = result.err().expect("the disk should have refused");
    assert!(matches!(&error, StoreError::Io { error, .. } if error.kind() == kind), "{error}");
    assert!(error.to_string().contains(store.to_str().unwrap()));
}

#[tokio::test]
#[ignore = "run by .ci/power-cut"]
async fn a_power_cut_loses_nothing_acknowledged() {
    for largest in [20_000, 200_000, 10_000_000] {
        let disk = Disk::new("1G");
        let (store, unsynced) = (disk.root().join("new/store"), disk.root().join("unsynced"));
        let mut workload = Workload::new(largest);
        let mut round = 0;
        while round < rounds(9) || !workload.sizes().any(|size| size == largest) {
            round += 1;
            workload.run_and_kill(&store, round);
            fs::write(&unsynced, round.to_string()).unwrap();
            disk.cut_power();
            let survived =
                fs::read_to_string(&unsynced).is_ok_and(|text| text == round.to_string());
            assert!(!survived, "the simulation kept a write that was never synced");
            let _ = fs::remove_file(&unsynced);

            if round % 3 != 0 {
                workload.verify(&store).await;
                // The next round then checks what closing the store wrote.
                disk.cut_power();
            }
        }
        workload.verify(&store).await;
        let count = workload.sizes().count();
        println!(
            "{round} kills with a power cut lost none of {count} records of up to {largest} B"
        );
    }
}

#[tokio::test]
#[ignore = "run by .ci/power-cut"]
async fn a_full_disk_is_reported_and_work_goes_on_once_there_is_room() {
    for round in 0..rounds(9) {
        let disk = Disk::new("48M");
        let path = disk.root().join("store");
        let len = [4000, 30_000, 700_000][round as usize % 3];
        let mut store = SledStore::open(&path).unwrap();
        extend(&store, "t", 2, len).await.unwrap();
        // The space ends at a different point of the store's work in each round.
        let filler = disk.fill(round * 790_000 % 8_000_000);
        for _ in 0..3 {
            assert_refused(extend(&store, "t", 100_000, len).await, &path, ErrorKind::StorageFull);
        }
        if round % 2 == 1 {
            drop(store);
            drop(SledStore::open(&path));
            disk.cut_power();
            fs::remove_file(filler).unwrap();
            store = SledStore::open(&path).unwrap();
        } else {
            fs::remove_file(filler).unwrap();
        }

        let end = store.head("t").await.unwrap().unwrap().head.end;
        assert!(end >= 2);
        extend(&store, "t", 2, len).await.unwrap();
        drop(store);
        disk.cut_power();
        let stored = read_all(&SledStore::open(&path).unwrap(), "t").await.unwrap();
        assert!(stored == Some(records(0..end + 2, len)), "round {round}");
    }
}

#[test]
#[ignore = "run by .ci/power-cut"]
fn a_store_that_a_full_disk_left_half_made_is_made_again() {
    let disk = Disk::new("16M");
    let path = disk.root().join("store");
    for free in [0, 8192, 16_384, 24_576, 100_000] {
        let filler = disk.fill(free);
        assert_refused(SledStore::open(&path), &path, ErrorKind::StorageFull);
        fs::remove_file(filler).unwrap();
        SledStore::open(&path).unwrap();
        fs::remove_dir_all(&path).unwrap();
    }
}

#[tokio::test]
#[ignore = "run by .ci/power-cut"]
async fn a_read_only_disk_is_reported_and_work_goes_on_once_it_is_writable() {
    let disk = Disk::new("16M");
    let (old, new) = (disk.root().join("old"), disk.root().join("new"));
    extend(&SledStore::open(&old).unwrap(), "t", 2, 100).await.unwrap();

    disk.run("mount -o remount,ro root");
    for path in [&old, &new] {
        assert_refused(SledStore::open(path), path, ErrorKind::ReadOnlyFilesystem);
    }

    disk.run("mount -o remount,rw root");
    let store = SledStore::open(&old).unwrap();
    extend(&store, "t", 1, 100).await.unwrap();
    assert_eq!(read_all(&store, "t").await.unwrap(), Some(records(0..3, 100)));
}
