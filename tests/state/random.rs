//! Seeded random updates, against what must hold for all of them.

use fastrand::Rng;
use graph_runtime::{__private::state::Indexes, prelude::*};

use crate::{
    reducers::{Everything, EverythingUpdate, note},
    sent, stored,
};

fn write(update: EverythingUpdate, rng: &mut Rng) -> EverythingUpdate {
    let numbers: Vec<u32> = (0..rng.usize(..20)).map(|_| rng.u32(..200)).collect();
    let (each, word) =
        (numbers.iter().copied(), "é".repeat(rng.usize(..3)) + &"x".repeat(rng.usize(..5)));
    let notes = || numbers.iter().map(|id| note(id, &word)).collect();
    match rng.u8(..40) {
        0 => update.title(word),
        1 => update.choice([None, Some(None), Some(Some(1))][rng.usize(..3)]),
        2 => update.list(numbers),
        3 => update.replace_list(numbers),
        4 => update.queue(numbers.into()),
        5 => update.text(word),
        6 => update.replace_text(word),
        7 => update.dollars(rng.f64()),
        8 => update.lowest(rng.bool().then(|| rng.f64())),
        9 => update.highest(rng.i32(..)),
        10 => update.replace_seen(numbers),
        11 => update.hashed(each.collect()),
        12 => update.sorted(each.collect()),
        13 => update.replace_sorted(each.collect()),
        14 => update.by_hash(each.map(|key| (key.to_string(), rng.u32(..))).collect()),
        15 => update.by_order(each.map(|key| (key, rng.u32(..))).collect()),
        16 => update.replace_by_order(each.map(|key| (key, 0)).collect()),
        17 => update.longest(word),
        18 => update.replace_notes(notes()),
        19 | 20 => each.fold(update, |update, id| update.remove_notes(id.to_string())),
        21..30 => update.seen(numbers),
        _ => update.notes(notes()),
    }
}

fn update(rng: &mut Rng) -> EverythingUpdate {
    (0..rng.usize(..6)).fold(Everything::update(), |update, _| write(update, rng))
}

#[test]
fn a_state_is_the_same_however_its_updates_reach_it() {
    let mut rng = Rng::with_seed(1);
    let [mut live, mut indexed, mut reloaded, mut imported] =
        [(); 4].map(|()| Everything::default());
    let mut indexes = Indexes::default();
    for _ in 0..600 {
        let update = update(&mut rng);
        reloaded.merge(stored(&update).unwrap()).unwrap();
        imported.merge(sent(&update).unwrap()).unwrap();
        indexed.merge_indexed(update.clone(), &mut indexes).unwrap();
        live.merge(update).unwrap();
        assert_eq!([&indexed, &reloaded, &imported], [&live; 3]);
    }
}

#[test]
fn rewinding_in_any_order_gives_the_base_back() {
    let mut rng = Rng::with_seed(2);
    let mut base = Everything::default();
    for _ in 0..600 {
        base.merge(update(&mut rng)).unwrap();
        let mut updates: Vec<_> = (0..rng.usize(1..5)).map(|_| update(&mut rng)).collect();
        let mut state = base.clone();
        updates.iter().for_each(|update| state.merge(update.clone()).unwrap());
        rng.shuffle(&mut updates);
        updates.iter().for_each(|update| state.rewind(&base, update));
        assert_eq!(state, base, "{updates:?}");
    }
}
