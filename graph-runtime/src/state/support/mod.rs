//! What the code that `#[state]` generates calls.
//!
//! The macro only writes a [`Schema`]: a few `match`es over the fields. All logic is here.

mod explain;
mod index;
mod nulls;
mod read;
mod reducers;
mod upsert;
mod value;
mod write;
mod writes;

use std::fmt::Debug;

pub use index::{Indexes, Key, Lookup};
pub use read::deserialize_state;
pub use reducers::{Append, Extreme, Merge, Presence, Sum, Union};
// Hidden, so that rustc does not name serde's traits by this path in other errors.
#[doc(hidden)]
pub use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub use upsert::{Id, Upsert};
pub use value::{FirstValue, Storable, Stored};
pub use write::{serialize_as_update, serialize_state};
pub use writes::{Write, Writes};

use super::Field;

/// A reducer's answer: an error is the reason why it refused the write.
pub type Reduced = Result<(), String>;

/// The value of any one field of a state: an enum with a variant for each.
///
/// A `field` argument is a position in [`Schema::FIELDS`].
pub trait Schema: Clone {
    /// The struct that has these fields.
    type State: Default;

    /// The struct's name.
    const NAME: &'static str;
    /// The fields, in declaration order.
    const FIELDS: &'static [Field];
    /// Each `#[former_reducer]`: its field, and its name.
    const FORMER_REDUCERS: &'static [(usize, &'static str)];
    /// The names of removed fields, whose stored writes are skipped.
    const RETIRED: &'static [&'static str];
    /// Whether the struct has serde's attribute of this name.
    const DENY_UNKNOWN_FIELDS: bool;

    /// The field that has this name or alias.
    fn position(name: &str) -> Option<usize>;

    /// The field that this value is for.
    fn field(&self) -> usize;

    /// See [`Stored::is_exact`].
    fn is_exact(&self) -> bool;

    /// The value itself.
    fn as_debug(&self) -> &dyn Debug;

    /// Serializes the value itself.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;

    /// Serializes one field of `state`.
    fn serialize_field<S: Serializer>(
        state: &Self::State,
        field: usize,
        serializer: S,
    ) -> Result<S::Ok, S::Error>;

    /// Reads a value for `field`.
    fn deserialize<'de, D: Deserializer<'de>>(field: usize, from: D) -> Result<Self, D::Error>;

    /// Replaces the field's value.
    fn set(self, state: &mut Self::State);

    /// Passes the value to its field's reducer.
    fn reduce(self, state: &mut Self::State, lookup: Lookup<'_>) -> Reduced;

    /// Passes the value to the reducer at this position in [`Schema::FORMER_REDUCERS`].
    fn reduce_as_before(
        self,
        former: usize,
        state: &mut Self::State,
        lookup: Lookup<'_>,
    ) -> Reduced;

    /// Takes items out of an `upsert` field.
    fn remove(state: &mut Self::State, field: usize, ids: &[Id]) -> Reduced;

    /// A copy of one field of `state`.
    fn copy_of(state: &Self::State, field: usize) -> Self;

    /// Undoes [`Schema::reduce`], or gives `false` if it takes a copy of the whole field to do so.
    fn rewind(&self, state: &mut Self::State, base: &Self::State) -> bool;
}

/// The last arm of a `match` on a field, and every body in a state that has a compile error.
#[cold]
pub fn no_such_field() -> ! {
    unreachable!("the code that `#[state]` generates is called only with its own fields")
}
