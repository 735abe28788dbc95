//! What a field's type must be able to do.
//!
//! Generated code does everything to a field through these traits. An unfit type then fails in
//! the same way at each use, and the compiler reports it once. Supertraits would undo that: each is
//! reported for each method.

use std::{any::TypeId, fmt::Debug};

use serde::{Deserializer, Serialize, Serializer, de::DeserializeOwned};

/// A type that a state can hold.
#[diagnostic::on_unimplemented(
    message = "a state cannot hold `{Self}`",
    label = "must be `Clone`, `Debug`, `Serialize`, `Deserialize`, `Send` and `Sync`",
    note = "put `#[derive(Clone, Debug, Serialize, Deserialize)]` on your own types, and use owned data: `String` for `&str`, `Arc` for `Rc`",
    note = "a client, connection or key belongs in the graph's services, which are never stored"
)]
pub trait Stored: Sized {
    /// Whether every value is known to be read back exactly as it was written.
    fn is_exact() -> bool;

    /// [`Clone::clone`].
    fn copy(value: &Self) -> Self;

    /// The value as [`Debug`].
    fn debug(value: &Self) -> &dyn Debug;

    /// [`Serialize::serialize`].
    fn write<S: Serializer>(value: &Self, serializer: S) -> Result<S::Ok, S::Error>;

    /// [`serde::Deserialize::deserialize`].
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

/// What it takes to be [`Stored`], as a bound for a generic state's parameters.
pub trait Storable: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static> Storable for T {}

/// Whether `T` is `U`, an `Option` of it or a list of it. It is a constant once optimized.
#[inline]
fn is_made_of<T: 'static, U: 'static>() -> bool {
    let id = TypeId::of::<T>();
    id == TypeId::of::<U>() || id == TypeId::of::<Option<U>>() || id == TypeId::of::<Vec<U>>()
}

#[diagnostic::do_not_recommend]
impl<T: Storable> Stored for T {
    #[inline]
    fn is_exact() -> bool {
        is_made_of::<T, String>()
            || is_made_of::<T, bool>()
            || is_made_of::<T, u8>()
            || is_made_of::<T, u32>()
            || is_made_of::<T, u64>()
            || is_made_of::<T, usize>()
            || is_made_of::<T, i32>()
            || is_made_of::<T, i64>()
            || is_made_of::<T, f64>()
    }

    fn copy(value: &Self) -> Self {
        value.clone()
    }

    fn debug(value: &Self) -> &dyn Debug {
        value
    }

    fn write<S: Serializer>(value: &Self, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer)
    }
}

/// The type of a field that has no `#[default(..)]`.
#[diagnostic::on_unimplemented(
    message = "this field has no first value",
    label = "`{Self}` does not implement `Default`",
    note = "put `#[default(value)]` on the field, make it an `Option`, or implement `Default`"
)]
pub trait FirstValue {
    /// [`Default::default`].
    fn first() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> FirstValue for T {
    fn first() -> Self {
        Self::default()
    }
}
