//! A real process that writes until it is killed, and the check of what it left.

use std::{
    io::{BufRead, BufReader, Lines, Read},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    time::Duration,
};

use graph_runtime::{
    prelude::*,
    store::{ClaimMode, Filter, Head, Records},
};

use crate::support::{files, head, noise};

const THREADS: usize = 6;
/// Each append carries this many records, so that a torn one shows.
const STRIDE: u64 = 2;
/// Older records are pruned, so that sled reuses its space.
const WINDOW: u64 = 40;

/// What the writers were told is durable, over all the runs on one store.
pub(crate) struct Workload {
    largest: usize,
    acknowledged: [u64; THREADS],
}

/// A running writer, killed when dropped.
pub(crate) struct Process {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Workload {
    /// Records take from 100 to `largest` bytes.
    pub(crate) fn new(largest: usize) -> Self {
        Self { largest, acknowledged: [0; THREADS] }
    }

    /// Starts a writer, and returns as it begins to open `store`.
    pub(crate) fn start(&self, store: &Path) -> Process {
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["workload::write_until_killed", "--exact", "--ignored", "--nocapture"])
            .env("WORKLOAD_STORE", store)
            .env("WORKLOAD_LARGEST", self.largest.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("opening")), "it did not start");
        Process { child, lines }
    }

    /// Returns when `process` has reported `count` more appends.
    pub(crate) fn await_appends(&mut self, process: &mut Process, count: usize) {
        for _ in 0..count {
            self.note(&process.lines.next().expect("the writer ended").unwrap());
        }
    }

    /// Kills a writer: in even rounds during or soon after its start, else after some appends.
    pub(crate) fn run_and_kill(&mut self, store: &Path, round: u64) {
        let mut dice = fastrand::Rng::with_seed(round);
        let mut process = self.start(store);
        if round % 2 == 1 {
            self.await_appends(&mut process, dice.usize(1..200));
        }
        let longest = dice.choice([2_000, 10_000, 40_000]).unwrap();
        std::thread::sleep(Duration::from_micros(dice.u64(..longest)));
        self.kill(process);
    }

    pub(crate) fn kill(&mut self, mut process: Process) {
        assert!(process.child.try_wait().unwrap().is_none(), "the writer failed");
        process.child.kill().unwrap();
        process.lines.by_ref().for_each(|line| self.note(&line.unwrap()));
    }

    fn note(&mut self, line: &str) {
        let (thread, end) = line.split_once(' ').unwrap();
        self.acknowledged[thread.parse::<usize>().unwrap()] = end.parse().unwrap();
    }

    /// Checks that nothing acknowledged is lost, and that nothing at all is torn.
    pub(crate) async fn verify(&mut self, path: &Path) {
        let store = SledStore::open(path).unwrap();
        let mut expected = Vec::new();
        for (thread, acknowledged) in self.acknowledged.iter_mut().enumerate() {
            let found = store.head(&id(thread)).await.unwrap();
            let end = found.as_ref().map_or(0, |info| info.head.end);
            assert!(end >= *acknowledged, "thread {thread} has {end} of {acknowledged} records");
            *acknowledged = end;
            let Some(info) = found else { continue };
            assert_eq!((end % STRIDE, &info.head), (0, &head_at(end)));
            let stored = store.read(&info.id, info.head.start..end).await.unwrap();
            let written = (info.head.start..end).map(|n| record(thread, n, self.largest));
            assert!(stored.iter().eq(written), "the records of thread {thread} changed");
            expected.push(info);
        }
        for status in Status::ALL {
            let listed = store.list(Filter::Status(status), None, 99).await.unwrap();
            assert!(listed.iter().eq(expected.iter().filter(|info| info.head.status == status)));
        }
        assert_eq!(store.list(Filter::DueBy(u64::MAX), None, 99).await.unwrap(), expected);
        assert_eq!(files(&path.join("data/blobs")).len(), 0, "sled never syncs its blobs");
    }

    /// The sizes of all the records acknowledged so far.
    #[cfg(target_os = "linux")]
    pub(crate) fn sizes(&self) -> impl Iterator<Item = usize> {
        let ends = self.acknowledged.into_iter().enumerate();
        ends.flat_map(move |(thread, end)| (0..end).map(move |n| size(thread, n, self.largest)))
    }
}

impl Process {
    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn id(thread: usize) -> String {
    format!("{thread}").repeat(1 + thread * 102)
}

fn head_at(end: u64) -> Head {
    let status = Status::ALL[(end / STRIDE % 3) as usize];
    Head { status, due_ms: Some(end), ..head(end.saturating_sub(WINDOW)..end) }
}

fn size(thread: usize, number: u64, largest: usize) -> usize {
    match (number + thread as u64 * 7) % 200 {
        60 => largest,
        place if place % 50 == 25 => largest / 10,
        place => [100, 1000, 100, 4096, 100, 20_000, 300][place as usize % 7],
    }
}

fn record(thread: usize, number: u64, largest: usize) -> Vec<u8> {
    noise(number * THREADS as u64 + thread as u64, size(thread, number, largest))
}

#[tokio::test]
#[ignore = "the other tests start it as a process of its own"]
async fn write_until_killed() {
    let setting = |name| std::env::var(name).expect("only the other tests start this one");
    let largest = setting("WORKLOAD_LARGEST").parse().unwrap();
    // Standard input closes if the test dies first.
    std::thread::spawn(|| {
        let _ = std::io::stdin().read(&mut [0]);
        std::process::exit(1)
    });
    println!("opening");
    let store = &SledStore::open(setting("WORKLOAD_STORE")).unwrap();
    let write = async |thread| {
        let (writer, found) = store.claim(&id(thread), ClaimMode::Refuse).await.unwrap();
        let mut end = found.map_or(0, |head| head.end);
        loop {
            let records: Records =
                (end..end + STRIDE).map(|n| record(thread, n, largest)).collect();
            end += STRIDE;
            writer.append(&records, &head_at(end)).await.unwrap();
            println!("{thread} {end}");
        }
    };
    futures::future::join_all((0..THREADS).map(write)).await;
}
