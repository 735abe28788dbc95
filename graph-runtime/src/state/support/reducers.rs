//! The built-in reducers, each a trait over the types that it fits.
//!
//! Every `rewind` leaves a value that equals `base` as it is, and bears any other value, so that
//! writes can be rewound in any order.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    hash::{BuildHasher, Hash},
    ops::Deref,
    time::Duration,
};

use super::{Lookup, Reduced, index::Digest};

/// A sequence that grows at its end.
#[diagnostic::on_unimplemented(
    message = "`append` does not work on `{Self}`",
    label = "not a `Vec`, `VecDeque` or `String`",
    note = "use `sum` for a number, `union` for a set, `merge` for a map, or `with = your_function`"
)]
pub trait Append {
    /// Adds `more` at the end.
    fn append(&mut self, more: Self) -> Reduced;

    /// Drops what was added since `base`.
    fn rewind(&mut self, base: &Self);
}

macro_rules! append_to_lists {
    ($($list:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> Append for $list<T> {
            fn append(&mut self, more: Self) -> Reduced {
                self.extend(more);
                Ok(())
            }

            fn rewind(&mut self, base: &Self) {
                self.truncate(base.len());
            }
        }
    )*};
}
append_to_lists!(Vec, VecDeque);

#[diagnostic::do_not_recommend]
impl Append for String {
    fn append(&mut self, more: Self) -> Reduced {
        self.push_str(&more);
        Ok(())
    }

    fn rewind(&mut self, base: &Self) {
        self.truncate(self.floor_char_boundary(base.len()));
    }
}

/// A number.
#[diagnostic::on_unimplemented(
    message = "`sum` does not work on `{Self}`",
    label = "not an integer, a float or a `Duration`",
    note = "use `append` for a list or text, or `with = your_function`"
)]
pub trait Sum {
    /// Adds `more`, unless the type cannot hold the result.
    fn add(&mut self, more: Self) -> Reduced;
}

macro_rules! sum_numbers {
    ($checked_add:expr => $($number:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Sum for $number {
            #[inline]
            fn add(&mut self, more: Self) -> Reduced {
                let checked_add: fn(Self, Self) -> Option<Self> = $checked_add;
                *self = checked_add(*self, more).ok_or_else(|| {
                    format!("{self:?} + {more:?} overflows `{}`", stringify!($number))
                })?;
                Ok(())
            }
        }
    )*};
}
sum_numbers!(Self::checked_add => u8, u16, u32, u64, u128, usize, Duration);
sum_numbers!(Self::checked_add => i8, i16, i32, i64, i128, isize);
sum_numbers!(|a, b| Some(a + b).filter(|sum| sum.is_finite()) => f32, f64);

/// A value that has an order.
#[diagnostic::on_unimplemented(
    message = "`min` and `max` do not work on `{Self}`",
    label = "cannot be compared",
    note = "derive `PartialEq` and `PartialOrd` for it, or use `with = your_function`"
)]
pub trait Extreme: Sized {
    /// Takes `candidate` if it lies to the `wanted` side. An absent value loses to any other.
    fn keep(&mut self, candidate: Self, wanted: Ordering, is_absent: fn(&Self) -> bool) -> Reduced;
}

#[diagnostic::do_not_recommend]
impl<T: PartialOrd> Extreme for T {
    fn keep(&mut self, candidate: Self, wanted: Ordering, is_absent: fn(&Self) -> bool) -> Reduced {
        if is_absent(&candidate) {
            return Ok(());
        }
        // Comparing the first value with itself keeps a NaN from getting in.
        let rival = if is_absent(self) { &candidate } else { &*self };
        let order = candidate.partial_cmp(rival).ok_or("the values have no order, as with NaN")?;
        if order == wanted || is_absent(self) {
            *self = candidate;
        }
        Ok(())
    }
}

/// Sees an `Option` through any alias. For other types, `Deref` finds another `is_absent`.
pub struct Presence<'a, T>(pub &'a T);

impl<T> Presence<'_, Option<T>> {
    /// Whether the value is `None`.
    pub fn is_absent(&self) -> bool {
        self.0.is_none()
    }
}

/// What the [`Presence`] of any other type falls back on.
pub struct Present;

impl Present {
    /// No.
    pub fn is_absent(&self) -> bool {
        false
    }
}

impl<T> Deref for Presence<'_, T> {
    type Target = Present;

    fn deref(&self) -> &Present {
        &Present
    }
}

/// A collection of `T` without repeats.
#[diagnostic::on_unimplemented(
    message = "`union` does not work on `{Self}`",
    label = "not a `HashSet`, a `BTreeSet`, or a `Vec` of items that are `PartialEq`",
    note = "use `merge` for a map, `append` to keep repeats, or `with = your_function`"
)]
pub trait Union<T> {
    /// Adds the items that are not there yet.
    fn union(&mut self, more: Self, digest: Digest<T>, lookup: Lookup<'_>) -> Reduced;

    /// Drops the items of `added` that `base` lacks.
    fn rewind(&mut self, base: &Self, added: &Self);
}

#[diagnostic::do_not_recommend]
impl<T: PartialEq> Union<T> for Vec<T> {
    fn union(&mut self, more: Self, digest: Digest<T>, mut lookup: Lookup<'_>) -> Reduced {
        for item in more {
            if lookup.find(self, &item, |item| item, digest).is_none() {
                self.push(item);
            }
        }
        Ok(())
    }

    fn rewind(&mut self, base: &Self, _: &Self) {
        self.truncate(base.len());
    }
}

macro_rules! union_of_sets {
    ($([$($generics:tt)*] $set:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Union<T> for $set {

            fn union(&mut self, more: Self, _: Digest<T>, _: Lookup<'_>) -> Reduced {
                self.extend(more);
                Ok(())
            }

            fn rewind(&mut self, base: &Self, added: &Self) {
                for item in added.iter().filter(|item| !base.contains(*item)) {
                    self.remove(item);
                }
            }
        }
    )*};
}
union_of_sets!([T: Ord] BTreeSet<T>, [T: Eq + Hash, S: BuildHasher] HashSet<T, S>);

/// A map.
#[diagnostic::on_unimplemented(
    message = "`merge` does not work on `{Self}`",
    label = "not a `HashMap`, `BTreeMap` or `serde_json::Map`",
    note = "use `append` for a list, `union` for a set, or `with = your_function`"
)]
pub trait Merge {
    /// Inserts each entry, replacing the value of a key that is there.
    fn merge(&mut self, entries: Self) -> Reduced;

    /// Gives each key of `entries` what it has in `base`.
    fn rewind(&mut self, base: &Self, entries: &Self);
}

macro_rules! merge_maps {
    ($([$($generics:tt)*] $map:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Merge for $map {
            fn merge(&mut self, entries: Self) -> Reduced {
                self.extend(entries);
                Ok(())
            }

            fn rewind(&mut self, base: &Self, entries: &Self) {
                for key in entries.keys() {
                    match base.get(key) {
                        Some(value) => self.insert(key.clone(), value.clone()),
                        None => self.remove(key),
                    };
                }
            }
        }
    )*};
}
merge_maps!(
    [K: Ord + Clone, V: Clone] BTreeMap<K, V>,
    [K: Eq + Hash + Clone, V: Clone, S: BuildHasher] HashMap<K, V, S>,
    [] serde_json::Map<String, serde_json::Value>
);
