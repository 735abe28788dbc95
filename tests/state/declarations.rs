//! What can be written on a state and its fields.

use std::net::Ipv4Addr;

use graph_runtime::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::{merged, sent, stored};

#[test]
fn fields_describe_themselves() {
    #[state]
    #[serde(rename_all = "camelCase")]
    struct Described {
        /// How often.
        ///
        /// Per turn.
        #[reducer(sum)]
        #[reset]
        tool_calls: u32,
        #[serde(rename = "kind")]
        r#type: Option<Vec<String>>,
    }
    let expected = json!([
        { "name": "toolCalls", "type_name": "u32", "reducer": "sum", "reset": true,
          "docs": "How often.\n\nPer turn." },
        { "name": "kind", "type_name": "Option<Vec<String>>", "reducer": null, "reset": false,
          "docs": "" },
    ]);
    assert_eq!(json!(Described::FIELDS), expected);
    assert_eq!(json!(Described::update().r#type(None)), json!([["kind", "set", null]]));
}

#[test]
fn rename_all_agrees_with_serde() {
    macro_rules! compare {
        ($($case:literal)*) => {$({
            #[state]
            #[serde(rename_all = $case)]
            struct Ours { top_2_hits: u8, r#loop: u8, _hidden: u8 }

            #[derive(Default, Serialize)]
            #[serde(rename_all = $case)]
            struct Theirs { top_2_hits: u8, r#loop: u8, _hidden: u8 }

            assert_eq!(json!(Ours::default()), json!(Theirs::default()));
        })*};
    }
    compare!("lowercase" "UPPERCASE" "PascalCase" "camelCase" "snake_case");
    compare!("SCREAMING_SNAKE_CASE" "kebab-case" "SCREAMING-KEBAB-CASE");
}

#[test]
fn cfg_and_cfg_attr_apply() {
    #[state]
    struct Conditional {
        #[cfg(not(test))]
        value: NoSuchType,
        #[cfg(test)]
        #[cfg_attr(test, reducer(sum), default(1))]
        value: u8,
    }
    assert_eq!(merged::<Conditional>(Conditional::update().value(2)).value, 3);
    assert_eq!(Conditional::FIELDS.len(), 1);
}

#[test]
fn raw_identifiers_get_every_setter() {
    #[state]
    struct Raw {
        #[reducer(append)]
        r#in: String,
    }
    let state: Raw = merged(Raw::update().r#in("a").replace_in("b").r#in("c"));
    assert_eq!(format!("{state:?}"), r#"Raw { in: "bc" }"#);
}

#[test]
fn a_state_can_be_generic_or_recursive() {
    #[state]
    #[derive(PartialEq)]
    struct Tree<T> {
        label: Option<T>,
        #[reducer(with = Self::adopt)]
        children: Vec<Self>,
    }
    impl<T> Tree<T> {
        fn adopt(children: &mut Vec<Self>, more: Vec<Self>) {
            children.extend(more);
        }
    }
    let leaf: Tree<u8> = merged(Tree::update().label(Some(1)));
    let update = Tree::update().children(vec![leaf.clone()]);
    assert_eq!(merged::<Tree<u8>>(stored(&update).unwrap()).children, [leaf]);
}

/// A type from another crate, with no serde of its own.
#[derive(Debug, Clone, Default, PartialEq)]
struct Foreign(u8);

mod as_number {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Foreign;

    pub(super) fn serialize<S: Serializer>(value: &Foreign, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u8(value.0)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Foreign, D::Error> {
        u8::deserialize(from).map(Foreign)
    }
}

#[test]
fn serde_with_holds_for_updates_too_and_a_default_stands_in_for_the_trait() {
    #[state]
    #[serde(deny_unknown_fields)]
    struct Custom {
        #[serde(with = "as_number", default)]
        foreign: Foreign,
        #[default(Ipv4Addr::LOCALHOST)]
        address: Ipv4Addr,
    }
    let state: Custom = merged(stored(&Custom::update().foreign(Foreign(4))).unwrap());
    assert_eq!(json!(state), json!({ "foreign": 4, "address": "127.0.0.1" }));
    assert!(
        sent::<Custom>(&json!({ "adress": 1 })).unwrap_err().contains("did you mean `address`")
    );
}
