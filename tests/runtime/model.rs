//! Random calls on both stores: reloaded state equals live state, and nothing committed runs twice.

use std::{
    collections::HashSet,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicI32, Ordering::SeqCst},
    },
};

use graph_runtime::prelude::*;

use crate::{
    support::rounds,
    workload::{Ledger, TURN, Witness, Workload, finish, watch},
};

#[derive(Default)]
struct Referee {
    stored: Mutex<HashSet<String>>,
    repeated: Mutex<Vec<String>>,
    /// The unit that takes this to zero fails.
    fail_in: AtomicI32,
}

impl Witness for Referee {
    fn starts(&self, place: &str, unit: &str) -> NodeResult<()> {
        if self.stored.lock().unwrap().contains(unit) {
            self.repeated.lock().unwrap().push(place.into());
        }
        if self.fail_in.fetch_sub(1, SeqCst) == 1 { Err(NodeError::msg("planned")) } else { Ok(()) }
    }

    fn stored(&self, unit: &str) {
        self.stored.lock().unwrap().insert(unit.into());
    }
}

async fn play(seed: u64, folder: Option<&Path>) {
    let (mut random, referee) = (fastrand::Rng::with_seed(seed), Arc::new(Referee::default()));
    let memory: Arc<dyn Store> = Arc::new(MemoryStore::new());
    let open = || match folder {
        Some(folder) => Arc::new(SledStore::open(folder).unwrap()),
        None => Arc::clone(&memory),
    };
    let start = |store: Arc<dyn Store>| Runner::<Workload>::new(referee.clone(), store);
    let mut runner = start(open());
    runner.thread("0").invoke(Ledger::update()).await.unwrap();
    let mut threads = 1;
    for call in 0..80 {
        if random.u8(..25) == 0 {
            drop(runner);
            // Aborted tasks are dropped at the scheduler's next turn.
            tokio::task::yield_now().await;
            runner = start(open());
        }
        let thread = runner.thread(random.usize(..threads).to_string());
        let before = thread.snapshot().await.unwrap();
        let note = Ledger::update().note(random.bool().then(|| "x".repeat(random.usize(..9000))));
        referee.fail_in.store(if random.u8(..4) == 0 { random.i32(1..12) } else { 0 }, SeqCst);
        let run = match (random.u8(..12), before.questions.first()) {
            (0..2, _) => thread.invoke(note),
            (2..5, Some(question)) => thread.answer(&question.id, true),
            (2..6, _) if before.at_pause => thread.resume_with(note),
            (6, _) => thread.update(note),
            (7, _) if threads < 4 => {
                let history = thread.history().await.unwrap();
                let step = &history[random.usize(..history.len())];
                let fork = thread.fork(step.step, threads.to_string()).await.unwrap();
                assert_eq!(*fork.snapshot().await.unwrap().state, step.state().await.unwrap());
                threads += 1;
                continue;
            }
            (8, _) => {
                thread.prune(random.u64(..4)).await.unwrap();
                thread.update(Ledger::update())
            }
            _ => thread.recover(),
        };
        let yields = if random.u8(..4) == 0 { random.u32(..40) } else { u32::MAX };
        let result = tokio::select! {
            biased;
            result = watch(run, &*referee) => Some(result),
            () = async { for _ in 0..yields { tokio::task::yield_now().await } } => None,
        };
        if result.is_none() {
            // Waits for any write that the dropped run had begun.
            thread.prune(u64::MAX).await.unwrap();
        }
        let reloaded = start(runner.store().clone()).thread(thread.id()).snapshot().await.unwrap();
        let live = match result {
            Some(Ok(live)) => live,
            Some(Err(Error::Node { .. } | Error::Unfinished(_))) | None => {
                thread.snapshot().await.unwrap()
            }
            Some(Err(error)) => panic!("seed {seed}, call {call}: {error}"),
        };
        assert_eq!(format!("{live:?}"), format!("{reloaded:?}"), "seed {seed}, call {call}");
        live.state.units.iter().for_each(|(_, unit)| referee.stored(unit));
    }
    referee.fail_in.store(0, SeqCst);
    for thread in 0..threads {
        let done = finish(&runner.thread(thread.to_string()), &*referee).await;
        assert!(done.state.places().chunks(TURN.len()).all(|turn| turn == TURN), "seed {seed}");
    }
    assert_eq!(*referee.repeated.lock().unwrap(), [""; 0], "seed {seed}");
}

#[tokio::test]
async fn random_calls_in_memory() {
    for seed in 0..rounds(30) {
        play(seed, None).await;
    }
}

#[tokio::test]
async fn random_calls_on_disk() {
    for seed in 0..rounds(40) / 10 {
        play(seed, Some(tempfile::tempdir().unwrap().path())).await;
    }
}
