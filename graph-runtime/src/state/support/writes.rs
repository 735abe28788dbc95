//! The list of writes inside every update, and what it does to a state.

use std::fmt::{self, Debug};

use super::{Id, Indexes, Schema};
use crate::MergeError;

/// How a write that replaces its field's value is stored, in place of a reducer's name.
pub(super) const SET: &str = "set";
/// How the removal of an item is stored, in place of a reducer's name.
pub(super) const REMOVE: &str = "remove";

/// One change to one field.
#[derive(Clone)]
pub enum Write<V> {
    /// Replaces the value.
    Set(V),
    /// Goes through the field's reducer.
    Reduce(V),
    /// Takes the item with this id out of the `upsert` field at this position.
    Remove(usize, Id),
}

impl<V: Schema> Write<V> {
    pub(super) fn field(&self) -> usize {
        match self {
            Self::Set(value) | Self::Reduce(value) => value.field(),
            Self::Remove(field, _) => *field,
        }
    }

    pub(super) fn operation(&self) -> &'static str {
        match self {
            Self::Set(_) => SET,
            Self::Reduce(value) => V::FIELDS[value.field()].reducer.unwrap_or(SET),
            Self::Remove(..) => REMOVE,
        }
    }

    fn apply(self, state: &mut V::State, indexes: &mut Indexes) -> Result<(), MergeError> {
        let field = self.field();
        let reduced = match self {
            Self::Reduce(value) => value.reduce(state, indexes.lookup(field)),
            Self::Set(value) => {
                indexes.forget(field);
                value.set(state);
                Ok(())
            }
            Self::Remove(_, id) => {
                indexes.forget(field);
                V::remove(state, field, &id)
            }
        };
        reduced.map_err(|reason| MergeError { field: V::FIELDS[field].name, reason })
    }
}

impl<V: Schema> Debug for Write<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ", V::FIELDS[self.field()].name, self.operation())?;
        match self {
            Self::Set(value) | Self::Reduce(value) => value.as_debug().fmt(f),
            Self::Remove(_, id) => id.fmt(f),
        }
    }
}

/// Writes in order. Most updates have one or two, which need no allocation.
#[derive(Clone)]
pub struct Writes<V> {
    first: Option<Write<V>>,
    second: Option<Write<V>>,
    rest: Vec<Write<V>>,
}

impl<V> Default for Writes<V> {
    fn default() -> Self {
        Self { first: None, second: None, rest: Vec::new() }
    }
}

impl<V: Schema> Writes<V> {
    /// Adds a write at the end.
    pub fn push(&mut self, write: Write<V>) {
        match (&self.first, &self.second) {
            (None, _) => self.first = Some(write),
            (_, None) => self.second = Some(write),
            _ => self.rest.push(write),
        }
    }

    /// Adds the writes of `later` at the end.
    pub fn append(&mut self, later: Self) {
        later.first.into_iter().chain(later.second).chain(later.rest).for_each(|w| self.push(w));
    }

    /// See [`Update::is_empty`](crate::Update::is_empty).
    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub(super) fn len(&self) -> usize {
        usize::from(self.first.is_some()) + usize::from(self.second.is_some()) + self.rest.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Write<V>> {
        self.first.iter().chain(&self.second).chain(&self.rest)
    }

    /// See [`Update::replaced`](crate::Update::replaced).
    pub fn replaced(&self) -> impl Iterator<Item = usize> {
        self.iter().filter(|write| matches!(write, Write::Set(_))).map(Write::field)
    }

    /// See [`State::merge_indexed`](crate::State::merge_indexed).
    pub fn merge(self, state: &mut V::State, indexes: &mut Indexes) -> Result<(), MergeError> {
        let Some(first) = self.first else { return Ok(()) };
        first.apply(state, indexes)?;
        let Some(second) = self.second else { return Ok(()) };
        second.apply(state, indexes)?;
        self.rest.into_iter().try_for_each(|write| write.apply(state, indexes))
    }

    /// See [`State::rewind`](crate::State::rewind).
    pub fn rewind(&self, state: &mut V::State, base: &V::State) {
        for write in self.iter() {
            if !matches!(write, Write::Reduce(value) if value.rewind(state, base)) {
                V::copy_of(base, write.field()).set(state);
            }
        }
    }
}

impl<V: Schema> Debug for Writes<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Update ", V::NAME)?;
        f.debug_list().entries(self.iter()).finish()
    }
}
