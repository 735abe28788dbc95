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
    /// Goes through the reducer at this position in [`Schema::FORMER_REDUCERS`].
    Former(V, usize),
    /// Takes the item with this id out of the `upsert` field at this position.
    Remove(usize, Id),
}

impl<V: Schema> Write<V> {
    pub(super) fn field(&self) -> usize {
        match self {
            Self::Set(value) | Self::Reduce(value) | Self::Former(value, _) => value.field(),
            Self::Remove(field, _) => *field,
        }
    }

    pub(super) fn operation(&self) -> &'static str {
        match self {
            Self::Set(_) => SET,
            Self::Reduce(value) => V::FIELDS[value.field()].reducer.unwrap_or(SET),
            Self::Former(_, former) => V::FORMER_REDUCERS[*former].1,
            Self::Remove(..) => REMOVE,
        }
    }

    #[inline]
    fn apply(self, state: &mut V::State, indexes: &mut Indexes) -> Result<(), MergeError> {
        let field = self.field();
        let reduced = match self {
            Self::Reduce(value) => value.reduce(state, indexes.lookup(field)),
            Self::Set(value) => {
                indexes.forget(field);
                value.set(state);
                Ok(())
            }
            Self::Former(value, former) => {
                // Another reducer may move items, and index them by another key.
                indexes.forget(field);
                value.reduce_as_before(former, state, Indexes::default().lookup(field))
            }
            Self::Remove(_, id) => return remove::<V>(state, field, &[id], indexes),
        };
        reduced.map_err(|reason| MergeError { field: V::FIELDS[field].name, reason })
    }
}

fn remove<V: Schema>(
    state: &mut V::State,
    field: usize,
    ids: &[Id],
    indexes: &mut Indexes,
) -> Result<(), MergeError> {
    indexes.forget(field);
    V::remove(state, field, ids)
        .map_err(|reason| MergeError { field: V::FIELDS[field].name, reason })
}

impl<V: Schema> Debug for Write<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ", V::FIELDS[self.field()].name, self.operation())?;
        match self {
            Self::Set(value) | Self::Reduce(value) | Self::Former(value, _) => {
                value.as_debug().fmt(f)
            }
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

    /// See [`Update::is_exact`](crate::Update::is_exact).
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.iter().all(
            |write| matches!(write, Write::Set(value) | Write::Reduce(value) if value.is_exact()),
        )
    }

    /// See [`Update::replaced`](crate::Update::replaced).
    pub fn replaced(&self) -> impl Iterator<Item = usize> {
        self.iter().filter(|write| matches!(write, Write::Set(_))).map(Write::field)
    }

    /// See [`State::merge_indexed`](crate::State::merge_indexed).
    #[inline]
    pub fn merge(self, state: &mut V::State, indexes: &mut Indexes) -> Result<(), MergeError> {
        let Some(first) = self.first else { return Ok(()) };
        first.apply(state, indexes)?;
        let Some(second) = self.second else { return Ok(()) };
        second.apply(state, indexes)?;
        let mut rest = self.rest.into_iter().peekable();
        while let Some(write) = rest.next() {
            let Write::Remove(field, id) = write else {
                write.apply(state, indexes)?;
                continue;
            };
            // Removals in a row share one pass over the list.
            let mut ids = vec![id];
            let follows =
                |next: &Write<V>| matches!(next, Write::Remove(same, _) if *same == field);
            while let Some(Write::Remove(_, id)) = rest.next_if(follows) {
                ids.push(id);
            }
            remove::<V>(state, field, &ids, indexes)?;
        }
        Ok(())
    }

    /// See [`State::rewind`](crate::State::rewind).
    pub fn rewind(&self, state: &mut V::State, base: &V::State) {
        let mut copied = Vec::new();
        for write in self.iter() {
            let field = write.field();
            let is_rewound = copied.contains(&field)
                || matches!(write, Write::Reduce(value) if value.rewind(state, base));
            if !is_rewound {
                V::copy_of(base, field).set(state);
                copied.push(field);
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
