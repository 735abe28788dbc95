//! Generated code trips no lint, whether or not it is used.
#![forbid(unsafe_code, dead_code, unused_imports, non_snake_case, unreachable_code, unreachable_patterns)]
#![deny(missing_docs, missing_debug_implementations, warnings, rust_2018_idioms)]
#![deny(unused_qualifications, unused_results, unreachable_pub, clippy::pedantic)]

use graph_runtime::state;
use serde::{Deserialize, Serialize};

/// An item.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Its id.
    pub id: u64,
}

fn last(current: &mut Option<u8>, new: Option<u8>) {
    *current = new.or(*current);
}

/// A state with every reducer.
#[state]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Public {
    /// A name that clippy expects to take `&self`.
    pub is_done: bool,
    /// A name of a method of a standard trait.
    #[reducer(sum)]
    #[former_reducer(max)]
    #[default(1.0)]
    #[reset]
    pub add: f64,
    #[reducer(append)]
    #[default("text")]
    text: String,
    #[reducer(upsert)]
    items: Vec<Item>,
    #[reducer(union)]
    unique: Vec<Item>,
    #[reducer(merge)]
    map: std::collections::HashMap<u8, [u64; 32]>,
    #[reducer(min)]
    least: Option<u8>,
    #[reducer(with = last)]
    private: Option<u8>,
}

#[state]
struct Empty {}

mod inner {
    // Imported only for derives that `#[state]` provides anyway.
    use serde::{Deserialize, Serialize};

    #[graph_runtime::state]
    #[derive(Serialize, Deserialize, Clone, Copy)]
    pub(crate) struct Small {
        #[reducer(sum)]
        pub(crate) count: u8,
    }
}

fn main() {
    println!("{:?}", (Public::default(), Empty::default(), inner::Small::default()));
}
