//! Updates and states as JSON and in checkpoints.

use graph_runtime::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{
    merged,
    reducers::{Everything, EverythingUpdate, note},
    sent, stored,
};

fn refusal(input: &Value) -> String {
    sent::<EverythingUpdate>(input).unwrap_err()
}

#[test]
fn an_update_is_a_list_of_field_reducer_and_value() {
    let update = Everything::update().title("t").list(vec![1]).replace_count(2).longest("l");
    let update = update.remove_notes("a");
    let expected = json!([
        ["title", "set", "t"],
        ["list", "append", [1]],
        ["count", "set", 2],
        ["longest", "with:keep_longest", "l"],
        ["notes", "remove", "a"],
    ]);
    assert_eq!(json!(update), expected);
    assert_eq!(
        format!("{:?}", Everything::update().title("t").count(1)),
        r#"EverythingUpdate [title: set "t", count: sum 1]"#
    );
}

#[test]
fn a_map_goes_through_the_reducers_and_null_is_no_writes() {
    let input = json!({ "count": 5, "title": "t", "notes": [note("a", "1"), note("a", "2")] });
    for update in [sent(&input), stored(&input)] {
        let state: Everything = merged(update.unwrap());
        assert_eq!((state.count, state.title.as_str()), (15, "t"));
        assert_eq!(state.notes, [note("a", "2")]);
    }
    for update in [sent::<EverythingUpdate>(&()), stored(&())] {
        assert!(update.unwrap().is_empty());
    }
}

#[test]
fn bad_input_is_refused_with_the_fields_name() {
    for (input, expected) in [
        (json!({ "titel": "t" }), "`Everything` has no field `titel`; did you mean `title`?"),
        (json!({ "COUNT": 1 }), "did you mean `count`?"),
        (json!({ "zzz": 1 }), "its fields are `title`, `choice`,"),
        (json!({ "count": "many" }), "field `count` takes `u8`: invalid type: string"),
        (json!({ "count": 256 }), "field `count` takes `u8`: invalid value"),
        (json!({ "title": null }), "field `title` takes `String`"),
        (json!([["title", "set"]]), "expected a write, as [field, reducer, value]"),
        (json!([["title", "set", "t", 1]]), "field `title` takes `String`"),
        (json!("title"), "expected a map from fields of `Everything` to values"),
    ] {
        let refusal = refusal(&input);
        assert!(refusal.contains(expected), "{input}: {refusal}");
    }
}

#[test]
fn an_unknown_name_is_shown_short_and_as_plain_text() {
    let refusal = refusal(&json!({ "\u{1b}[2J".repeat(100_000): 1 }));
    assert!(refusal.len() < 600 && !refusal.contains('\u{1b}'), "{refusal}");
}

#[state]
#[derive(PartialEq)]
struct Nulls {
    #[default(Some(Some(Some(1))))]
    nested: Option<Option<Option<u8>>>,
    #[default(Some(json!(1)))]
    value: Option<Value>,
}

struct AsUpdate<'a>(&'a Nulls);

impl Serialize for AsUpdate<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_as_update(serializer)
    }
}

#[test]
fn every_kind_of_null_stays_the_write_that_it_was() {
    for nested in [None, Some(None), Some(Some(None)), Some(Some(Some(2)))] {
        for value in [None, Some(Value::Null), Some(json!([null]))] {
            let update = Nulls::update().nested(nested).value(value.clone());
            let state = Nulls { nested, value };
            let whole = AsUpdate(&state);
            for read in [stored(&update), sent(&update), stored(&whole), sent(&whole)] {
                assert_eq!(merged::<Nulls>(read.unwrap()), state);
            }
        }
    }
    assert_eq!(merged::<Nulls>(sent(&json!({ "nested": null })).unwrap()).nested, None);
}

#[test]
fn a_state_is_a_map_whose_missing_fields_get_their_first_values() {
    let state: Everything = sent(&json!({ "list": [1], "other": true })).unwrap();
    assert_eq!((state.count, state.longest.as_str(), &state.list[..]), (10, "abc", &[1][..]));
    assert_eq!(json!(state)["highest"], -5);
    assert_eq!(stored::<Everything>(&state).unwrap(), state);
    let by_position = rmp_serde::to_vec(&state).unwrap();
    assert_eq!(rmp_serde::from_slice::<Everything>(&by_position).unwrap(), state);
}
