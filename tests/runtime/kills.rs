//! Real processes, killed at random: nothing acknowledged is lost, torn or run again.

use std::{
    collections::{BTreeMap, HashSet},
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use graph_runtime::prelude::*;

use crate::{
    support::rounds,
    workload::{self, Ledger, SAMPLES, TURN, Witness, Workload, finish},
};

const FOLDER: &str = "GRAPH_TEST_FOLDER";
const THREADS: usize = 3;

struct Printer;

impl Witness for Printer {
    fn starts(&self, place: &str, unit: &str) -> NodeResult<()> {
        println!("> {place} {unit}");
        Ok(())
    }

    fn stored(&self, unit: &str) {
        println!("> stored {unit}");
    }
}

/// Does the whole job from wherever the last process left it.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "the process that `kills_lose_and_repeat_nothing` starts"]
async fn subject() {
    let folder = std::env::var(FOLDER).unwrap();
    let folder = Path::new(&folder);
    println!("> open");
    let store = SledStore::open(folder.join("store")).unwrap();
    let runner = Runner::<Workload>::new(Arc::new(Printer), store);
    for id in (0..THREADS).map(|number| number.to_string()) {
        let thread = runner.thread(&id);
        if let Err(Error::UnknownThread(_)) = thread.snapshot().await {
            println!("> invoke {id}");
            thread.invoke(Ledger::update()).defer().await.unwrap();
            println!("> stored {id}");
        }
        assert_eq!(finish(&thread, &Printer).await.state.places(), TURN);
        for keep in (0..thread.history().await.unwrap().len() as u64 - 1).rev().step_by(3) {
            println!("> prune");
            thread.prune(keep).await.unwrap();
        }
    }
    println!("> import");
    runner.import(&*std::fs::read(folder.join("export")).unwrap()).await.unwrap();
    assert_eq!(runner.threads().await.unwrap().len(), THREADS + SAMPLES.len());
}

/// Runs the subject, and kills it a moment after the line that `ends` picks. Gives its lines, and
/// whether it finished first.
fn run(folder: &Path, mut ends: impl FnMut(&str) -> Option<Duration>) -> (Vec<String>, bool) {
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "kills::subject", "--ignored", "--nocapture", "--quiet"])
        .env(FOLDER, folder)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut lines, mut killed) = (Vec::new(), false);
    for line in BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap) {
        let Some(line) = line.strip_prefix("> ") else { continue };
        if let Some(moment) = ends(line).filter(|_| !killed) {
            std::thread::sleep(moment);
            child.kill().unwrap();
            killed = true;
        }
        lines.push(line.to_owned());
    }
    let status = child.wait().unwrap();
    assert!(status.success() || (killed && status.code() != Some(101)), "the subject failed");
    (lines, status.success())
}

#[tokio::test]
async fn kills_lose_and_repeat_nothing() {
    let (source, mut export) = (workload::runner(MemoryStore::new()), Vec::new());
    workload::populate(&source).await;
    source.export(&mut export).await.unwrap();

    let mut random = fastrand::Rng::with_seed(8);
    let mut kills = BTreeMap::<String, u64>::new();
    while kills.values().sum::<u64>() < rounds(30) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("export"), &export).unwrap();
        let mut stored = HashSet::new();
        for life in 0.. {
            let (lines, finished) = run(folder.path(), |line| {
                let (one_in, micros) = match line {
                    "open" => (6, 20_000),
                    "import" => (2, 8000),
                    "prune" => (6, 1000),
                    _ => (20, 500),
                };
                let strikes = life < 40 && random.u8(..one_in) == 0;
                strikes.then(|| Duration::from_micros(random.u64(..micros)))
            });
            let mut last_place = "";
            for line in &lines {
                match line.split_once(' ').unwrap_or((line, "")) {
                    ("stored", unit) => drop(stored.insert(unit.to_owned())),
                    (place, unit) => {
                        assert!(!stored.contains(unit), "`{place}` ran again after it was stored");
                        last_place = place;
                    }
                }
            }
            if finished {
                break;
            }
            *kills.entry(last_place.into()).or_default() += 1;
        }
        let store = SledStore::open(folder.path().join("store")).unwrap();
        workload::assert_populated(&workload::runner(store)).await;
    }
    println!("kills by what had last begun: {kills:?}");
}
