//! The work that reducers do, counted in comparisons, hashes and clones.

use std::{
    cell::Cell,
    collections::{BTreeMap, HashSet},
    hash::{Hash, Hasher},
};

use graph_runtime::{__private::state::Indexes, prelude::*};
use serde::{Deserialize, Serialize};

use crate::merged;

thread_local!(static WORK: Cell<u32> = const { Cell::new(0) });

fn work(run: impl FnOnce()) -> u32 {
    WORK.set(0);
    run();
    WORK.get()
}

#[derive(Debug, Eq, Serialize, Deserialize)]
struct Counted(u32);

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        WORK.set(WORK.get() + 1);
        self.0 == other.0
    }
}

impl Hash for Counted {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        WORK.set(WORK.get() + 1);
        self.0.hash(hasher);
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        WORK.set(WORK.get() + 1);
        Self(self.0)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Turn {
    id: Counted,
}

#[state]
struct Long {
    #[reducer(append)]
    log: Vec<Counted>,
    #[reducer(union)]
    list: Vec<Counted>,
    #[reducer(union)]
    set: HashSet<Counted>,
    #[reducer(merge)]
    map: BTreeMap<u32, Counted>,
    #[reducer(upsert)]
    turns: Vec<Turn>,
}

const ITEMS: u32 = 10_000;

fn counted(numbers: impl Iterator<Item = u32>) -> Vec<Counted> {
    numbers.map(Counted).collect()
}

fn turns(numbers: impl Iterator<Item = u32>) -> Vec<Turn> {
    numbers.map(|number| Turn { id: Counted(number) }).collect()
}

fn one(number: u32) -> LongUpdate {
    Long::update()
        .log(vec![Counted(number)])
        .list(vec![Counted(number)])
        .set([Counted(number)].into())
        .map([(number, Counted(number))].into())
}

#[test]
fn one_item_at_a_time_is_linear_with_indexes() {
    let (mut state, mut indexes) = (Long::default(), Indexes::default());
    let work = work(|| {
        for number in 0..ITEMS {
            let update = one(number).turns(turns([number, number / 2].into_iter()));
            state.merge_indexed(update, &mut indexes).unwrap();
        }
    });
    assert_eq!([state.list.len(), state.turns.len()], [ITEMS as usize; 2]);
    assert!(work < 20 * ITEMS, "{work}");
}

graph! {
    enum Chat(state: Long) { reply = _ }
    START -> reply -> END;
}

#[tokio::test]
async fn a_runner_upserts_in_linear_work_whether_or_not_a_snapshot_is_held() {
    const TURNS: u32 = 2000;
    for hold in [false, true] {
        let thread = Runner::<Chat>::new((), MemoryStore::new()).thread("chat");
        let mut _held = None;
        WORK.set(0);
        for number in 0..TURNS {
            let update = Long::update().turns(turns([number, number / 2].into_iter()));
            let snapshot = thread.invoke(update).await.unwrap();
            assert_eq!(snapshot.state.turns.len(), number as usize + 1);
            _held = hold.then_some(snapshot);
        }
        assert!(WORK.get() < 50 * TURNS, "{} with hold = {hold}", WORK.get());
    }
}

#[test]
fn one_large_update_is_linear_without_them() {
    let update = Long::update().list(counted(0..ITEMS)).turns(turns(0..ITEMS));
    let update = (1..ITEMS).fold(update, LongUpdate::remove_turns);
    let work = work(|| assert_eq!(merged::<Long>(update).turns.len(), 1));
    assert!(work < 20 * ITEMS, "{work}");
}

#[test]
fn rewinding_touches_only_what_was_written() {
    let base: Long = merged((0..ITEMS).map(one).fold(Long::update(), Update::then));
    let (mut state, update) = (base.clone(), one(5).then(one(ITEMS)));
    state.merge(update.clone()).unwrap();
    let work = work(|| state.rewind(&base, &update));
    assert!(work < 20, "{work}");
}

#[test]
fn keys_whose_hashes_collide_stay_distinct() {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    struct Clashing(u32);
    impl Hash for Clashing {
        fn hash<H: Hasher>(&self, _: &mut H) {}
    }
    #[state]
    struct Keys {
        #[reducer(union)]
        list: Vec<Clashing>,
    }
    let keys = || (0..200).map(Clashing).collect::<Vec<_>>();
    assert_eq!(merged::<Keys>(Keys::update().list(keys()).list(keys())).list, keys());
}
