//! Stored writes, read by a state whose code has changed.

use graph_runtime::prelude::*;
use serde::{Deserialize, Deserializer};
use serde_json::json;

use crate::{
    merged,
    reducers::{Note, note},
    sent, stored,
};

#[state]
struct Before {
    score: u8,
    #[reducer(append)]
    tags: Vec<u8>,
}

fn load<S: State>() -> Result<S, String> {
    let update = Before::update().score(7).tags(vec![1, 1]).tags(vec![1]);
    stored(&update).map(merged)
}

#[test]
fn fields_can_be_added_reordered_and_widened() {
    #[state]
    struct After {
        #[default(3)]
        added: u8,
        #[reducer(append)]
        tags: Vec<i64>,
        score: Option<u64>,
    }
    let state: After = load().unwrap();
    assert_eq!((state.added, state.tags, state.score), (3, vec![1, 1, 1], Some(7)));
}

#[test]
fn a_renamed_field_is_named_until_it_has_an_alias() {
    #[state]
    struct Renamed {
        scores: u8,
    }
    let error = load::<Renamed>().unwrap_err();
    assert!(error.starts_with("`Renamed` has no field `score`; did you mean `scores`?"), "{error}");
    assert!(error.contains(r#"alias = "score""#) && error.contains("retired(score)"), "{error}");

    #[state(retired(tags))]
    struct Aliased {
        #[serde(alias = "score")]
        grade: u8,
    }
    assert_eq!(load::<Aliased>().unwrap().grade, 7);
}

#[test]
fn a_retired_field_is_skipped_in_the_store_but_refused_as_input() {
    #[state(retired(score, "tags"))]
    struct After {}
    load::<After>().unwrap();
    assert!(sent::<AfterUpdate>(&json!([["tags", "set", null, 1]])).unwrap().is_empty());
    assert!(sent::<AfterUpdate>(&json!({ "score": 1 })).unwrap_err().contains("no field `score`"));
}

#[test]
fn a_retyped_field_is_named_until_it_reads_both_types() {
    #[state(retired(tags))]
    struct Retyped {
        score: String,
    }
    assert!(load::<Retyped>().unwrap_err().starts_with("field `score` takes `String`: "));

    fn number_or_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
        let value = serde_json::Value::deserialize(from)?;
        Ok(value.as_str().map_or_else(|| value.to_string(), String::from))
    }
    #[state(retired(tags))]
    struct Migrated {
        #[serde(deserialize_with = "number_or_text")]
        score: String,
    }
    assert_eq!(load::<Migrated>().unwrap().score, "7");
}

#[test]
fn a_changed_or_dropped_reducer_is_named() {
    #[state(retired(score))]
    struct Changed {
        #[reducer(union)]
        tags: Vec<u8>,
    }
    #[state(retired(score))]
    struct Dropped {
        tags: Vec<u8>,
    }
    let error = load::<Changed>().unwrap_err();
    assert!(error.contains("`tags` was written with `append`, but now has the reducer `union`"));
    assert!(error.contains("#[former_reducer(append)]"));
    assert!(load::<Dropped>().unwrap_err().contains("now has no reducer"));
}

#[test]
fn old_writes_keep_their_meaning_under_a_new_reducer() {
    #[state]
    struct After {
        #[reducer(sum)]
        #[default(100)]
        score: u8,
        #[reducer(union)]
        #[former_reducer(append)]
        tags: Vec<u8>,
    }
    let mut state: After = load().unwrap();
    state.merge(After::update().score(1).tags(vec![1, 2])).unwrap();
    assert_eq!((state.score, state.tags), (8, vec![1, 1, 1, 2]));

    let old = json!([["tags", "append", [1]]]);
    assert_eq!(json!(sent::<AfterUpdate>(&old).unwrap()), old);
}

#[test]
fn a_field_can_have_several_former_reducers() {
    fn prepend(notes: &mut Vec<Note>, new: Vec<Note>) {
        notes.splice(..0, new);
    }
    #[state]
    struct After {
        #[former_reducer(upsert)]
        #[former_reducer(with = prepend)]
        notes: Vec<Note>,
    }
    let old = json!([
        ["notes", "upsert", [note("a", ""), note("b", "")]],
        ["notes", "remove", "a"],
        ["notes", "with:prepend", [note("c", "")]],
    ]);
    assert_eq!(merged::<After>(stored(&old).unwrap()).notes, [note("c", ""), note("b", "")]);
}
