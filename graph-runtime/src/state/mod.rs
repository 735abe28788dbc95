//! The state that a graph carries, and the updates that change it.

#[doc(hidden)]
pub mod support;

use std::fmt::{self, Debug};

use serde::{Serialize, Serializer, de::DeserializeOwned};

/// A graph's state. `#[state]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state",
    note = "put `#[state]` on the struct"
)]
pub trait State:
    Clone + Debug + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// An ordered list of writes to this state.
    type Update: Update;

    /// The fields, in declaration order.
    const FIELDS: &'static [Field];

    /// Applies each write in order, through its field's reducer.
    ///
    /// After an error, the writes before the failing one have been applied.
    fn merge(&mut self, update: Self::Update) -> Result<(), MergeError>;

    /// [`State::merge`] for an owner who keeps `indexes` from one merge to the next, which spares
    /// `upsert` and `union` a search of their lists.
    ///
    /// Any other change to the state calls for new `indexes`.
    #[doc(hidden)]
    fn merge_indexed(
        &mut self,
        update: Self::Update,
        _indexes: &mut support::Indexes,
    ) -> Result<(), MergeError> {
        self.merge(update)
    }

    /// Writes that put each `#[reset]` field back to its first value.
    #[doc(hidden)]
    fn resets() -> Self::Update;

    /// Serializes the state as the update that replaces every field, without cloning it.
    #[doc(hidden)]
    fn serialize_as_update<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;

    /// Takes `update` back out of `self`, which is `base` plus this and perhaps other updates.
    ///
    /// Once every one of them is rewound, in any order, `self` equals `base`. For the built-in
    /// reducers only what the update touched is copied; a replacement, a removal or a `with`
    /// reducer copies its field.
    #[doc(hidden)]
    fn rewind(&mut self, base: &Self, update: &Self::Update);
}

/// An ordered list of writes to a [`State`].
///
/// It serializes as a list of `[field, reducer, value]`. It deserializes from that, from a map of
/// fields to values (each going through its field's reducer), and from null (no writes).
pub trait Update:
    Clone + Debug + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// Whether there are no writes.
    fn is_empty(&self) -> bool;

    /// These writes, followed by those of `later`.
    #[must_use]
    fn then(self, later: Self) -> Self;

    /// Whether its types alone show that it will be read back exactly as it is.
    #[doc(hidden)]
    fn is_exact(&self) -> bool;

    /// The position in [`State::FIELDS`] of each write that replaces its field's value.
    #[doc(hidden)]
    fn replaced(&self) -> impl Iterator<Item = usize>;
}

/// One field of a [`State`].
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Field {
    /// The name in checkpoints and JSON, after serde's `rename`.
    pub name: &'static str,
    /// The type, as written.
    pub type_name: &'static str,
    /// The reducer, or `None` when a write replaces the value.
    pub reducer: Option<&'static str>,
    /// Whether each `invoke` restores the first value.
    pub reset: bool,
    /// The doc comment.
    pub docs: &'static str,
}

/// A reducer refused a write, as `sum` does on overflow.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MergeError {
    /// The field that was written.
    pub field: &'static str,
    /// What went wrong.
    pub reason: String,
}

impl fmt::Display for MergeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot merge into `{}`: {}", self.field, self.reason)
    }
}

impl std::error::Error for MergeError {}
