//! What each reducer does to its field.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    time::Duration,
};

use graph_runtime::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(crate) id: String,
    pub(crate) text: String,
}

pub(crate) fn note(id: impl ToString, text: &str) -> Note {
    Note { id: id.to_string(), text: text.into() }
}

fn keep_longest(current: &mut String, new: String) {
    if new.len() > current.len() {
        *current = new;
    }
}

type MaybeCost = Option<u32>;

#[state]
#[derive(PartialEq)]
pub(crate) struct Everything {
    pub(crate) title: String,
    pub(crate) choice: Option<Option<u8>>,
    #[reducer(append)]
    pub(crate) list: Vec<u32>,
    #[reducer(append)]
    pub(crate) queue: VecDeque<u32>,
    #[reducer(append)]
    pub(crate) text: String,
    #[reducer(sum)]
    #[reset]
    #[default(10)]
    pub(crate) count: u8,
    #[reducer(sum)]
    pub(crate) dollars: f64,
    #[reducer(sum)]
    pub(crate) spent: Duration,
    #[reducer(min)]
    pub(crate) lowest: Option<f64>,
    #[reducer(min)]
    #[default(None)]
    pub(crate) cheapest: MaybeCost,
    #[reducer(max)]
    #[default(-5)]
    pub(crate) highest: i32,
    #[reducer(union)]
    pub(crate) seen: Vec<u32>,
    #[reducer(union)]
    pub(crate) levels: Vec<f64>,
    #[reducer(union)]
    pub(crate) hashed: HashSet<u32>,
    #[reducer(union)]
    pub(crate) sorted: BTreeSet<u32>,
    #[reducer(merge)]
    pub(crate) by_hash: HashMap<String, u32>,
    #[reducer(merge)]
    pub(crate) by_order: BTreeMap<u32, u32>,
    #[reducer(upsert)]
    pub(crate) notes: Vec<Note>,
    #[reducer(with = keep_longest)]
    #[default("abc")]
    pub(crate) longest: String,
}

fn update() -> EverythingUpdate {
    Everything::update()
}

fn merged(update: EverythingUpdate) -> Everything {
    crate::merged(update)
}

fn refusal(update: EverythingUpdate) -> String {
    Everything::default().merge(update).unwrap_err().to_string()
}

#[test]
fn writes_apply_in_order() {
    let first = update().title("a").list(vec![1]).replace_list(vec![2]);
    let state = merged(first.then(update().list(vec![3]).title(String::from("b"))));
    assert_eq!((state.title.as_str(), state.list), ("b", vec![2, 3]));
    assert!(update().is_empty() && !update().choice(None).is_empty());
}

#[test]
fn append_takes_queues_and_text() {
    let state = merged(update().queue([1].into()).queue([2].into()).text("é").text("t"));
    assert_eq!((state.queue, state.text.as_str()), ([1, 2].into(), "ét"));
}

#[test]
fn sum_starts_from_the_first_value() {
    let second = Duration::from_secs(1);
    let state = merged(update().count(1).count(2).dollars(0.5).dollars(0.25).spent(second));
    assert_eq!((state.count, state.dollars, state.spent), (13, 0.75, second));
}

#[test]
fn sum_refuses_what_its_type_cannot_hold() {
    assert_eq!(refusal(update().count(250)), "cannot merge into `count`: 10 + 250 overflows `u8`");
    assert!(refusal(update().dollars(f64::MAX).dollars(f64::MAX)).contains("`dollars`"));
    assert!(refusal(update().dollars(f64::NAN)).contains("NaN"));
}

#[test]
fn none_never_wins_min_or_max() {
    let lowest = update().lowest(Some(3.0)).lowest(None).lowest(Some(2.0)).lowest(Some(4.0));
    let state = merged(lowest.cheapest(Some(7)).cheapest(None).highest(-9).highest(-2).highest(-3));
    assert_eq!((state.lowest, state.cheapest, state.highest), (Some(2.0), Some(7), -2));
    assert!(refusal(update().lowest(Some(f64::NAN))).contains("`lowest`"));
}

#[test]
fn union_keeps_the_first_of_each_in_order() {
    let lists = update().seen(vec![3, 1, 3]).seen(vec![2, 1]).levels(vec![0.5, 0.5, 1.0]);
    let state = merged(lists.hashed([1].into()).hashed([1, 2].into()).sorted([4].into()));
    assert_eq!((state.seen, state.levels), (vec![3, 1, 2], vec![0.5, 1.0]));
    assert_eq!((state.hashed, state.sorted), ([1, 2].into(), [4].into()));
}

#[test]
fn merge_replaces_by_key() {
    let state = merged(update().by_order([(1, 1), (2, 2)].into()).by_order([(2, 9)].into()));
    assert_eq!(state.by_order, [(1, 1), (2, 9)].into());
}

#[test]
fn upsert_replaces_in_place_and_removes_by_id() {
    let first = update().notes(vec![note("a", "1"), note("b", "1"), note("c", "1")]);
    let edits = update().notes(vec![note("d", "1"), note("a", "2")]).remove_notes("b");
    let state = merged(first.then(edits).remove_notes(String::from("absent")));
    assert_eq!(state.notes, [note("a", "2"), note("c", "1"), note("d", "1")]);
    assert!(refusal(update().remove_notes(7)).contains("not of the items' id type"));
}

#[test]
fn a_function_can_be_the_reducer() {
    assert_eq!(merged(update().longest("x")).longest, "abc");
    assert_eq!(merged(update().longest("abcd").longest("xy")).longest, "abcd");
}

#[test]
fn resets_restore_only_their_fields() {
    let state = merged(update().count(5).title("kept").then(Everything::resets()));
    assert_eq!((state.count, state.title.as_str()), (10, "kept"));
}
