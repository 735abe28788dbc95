//! Generated code needs nothing in scope, and nothing in scope confuses it.
#![allow(dead_code, non_camel_case_types)]

mod facade {
    pub use graph_runtime as runtime;
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Item {
    id: u8,
}

mod shadowed {
    struct Result;
    struct Option;
    struct Ok;
    struct Some;
    struct None;
    struct Vec;
    struct usize;
    struct str;
    struct bool;
    trait Default {}
    trait Clone {}
    trait Send {}
    trait Into {}
    mod core {}
    mod serde {}

    #[crate::facade::runtime::state(crate = crate::facade::runtime)]
    pub struct Shadowed {
        pub update: String,
        #[reducer(max)]
        #[reset]
        pub merge: std::option::Option<u8>,
        #[reducer(upsert)]
        value: std::vec::Vec<crate::Item>,
    }
}

#[no_implicit_prelude]
mod bare {
    #[::graph_runtime::state]
    pub struct Bare {
        #[reducer(append)]
        pub text: ::std::string::String,
    }
}

macro_rules! declare {
    ($name:ident, $field:ident: $ty:ty, $reducer:meta, $first:expr, $best:ty) => {
        #[graph_runtime::state(crate = $crate::facade::runtime)]
        struct $name {
            #[$reducer]
            #[default($first)]
            $field: $ty,
            #[reducer(max)]
            best: $best,
        }
    };
}

fn main() {
    use graph_runtime::State;

    declare!(Local, text: String, reducer(append), "a", Option<u8>);
    let update: LocalUpdate = Local::update().text("b").best(Some(1));
    let mut state = Local::default();
    state.merge(update).unwrap();
    assert_eq!(state.text, "ab");
}
