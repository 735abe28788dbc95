//! Finds an item in a long list without reading all of it.
//!
//! A state's fields are plain public `Vec`s, so an index cannot live in the state. Whoever owns a
//! state and changes it only by merging keeps [`Indexes`] beside it.

use std::{
    collections::HashMap,
    hash::{BuildHasher, Hash, RandomState},
    ops::Deref,
};

/// Reading a list this short is as quick as hashing.
const SHORT_LIST: usize = 32;
/// Building an index costs about as much as this many scans, so it waits for as many.
const SCANS_BEFORE_INDEXING: u32 = 16;

/// Where the items of one state's `upsert` and `union` lists are.
#[derive(Debug, Default)]
pub struct Indexes(Vec<ListIndex>);

impl Indexes {
    pub(super) fn lookup(&mut self, field: usize) -> Lookup<'_> {
        Lookup { indexes: self, field }
    }

    /// The field's items have moved or been replaced.
    pub(super) fn forget(&mut self, field: usize) {
        if let Some(index) = self.0.get_mut(field) {
            *index = ListIndex::default();
        }
    }
}

#[derive(Debug, Default)]
struct ListIndex {
    scans: u32,
    /// For each hash, the first item that has it, among the first `covered` items.
    positions: HashMap<u64, usize>,
    covered: usize,
}

/// Hashes a key, or gives `None` if its type has no `Hash`.
pub(super) type Digest<K> = fn(&K, &RandomState) -> Option<u64>;

/// One field's part of the [`Indexes`].
pub struct Lookup<'a> {
    indexes: &'a mut Indexes,
    field: usize,
}

impl Lookup<'_> {
    /// The position of the first item whose key is `wanted`.
    pub(super) fn find<T, K: PartialEq>(
        &mut self,
        list: &[T],
        wanted: &K,
        key: impl Fn(&T) -> &K,
        digest: Digest<K>,
    ) -> Option<usize> {
        let scan = || list.iter().position(|item| key(item) == wanted);
        if list.len() <= SHORT_LIST {
            return scan();
        }
        let indexes = &mut self.indexes.0;
        if indexes.len() <= self.field {
            indexes.resize_with(self.field + 1, ListIndex::default);
        }
        let index = &mut indexes[self.field];
        if index.scans < SCANS_BEFORE_INDEXING {
            index.scans += 1;
            return scan();
        }
        let Some(hash) = digest(wanted, index.positions.hasher()) else { return scan() };
        for (position, item) in list.iter().enumerate().skip(index.covered) {
            if let Some(hash) = digest(key(item), index.positions.hasher()) {
                index.positions.entry(hash).or_insert(position);
            }
        }
        index.covered = list.len();
        let position = *index.positions.get(&hash)?;
        if key(&list[position]) == wanted { Some(position) } else { scan() }
    }
}

/// Hashes a key if it can be hashed: where its own `digest` does not apply, `Deref` finds another.
pub struct Key<'a, K>(pub &'a K);

impl<K: Hash> Key<'_, K> {
    /// The key's hash.
    pub fn digest(&self, hasher: &RandomState) -> Option<u64> {
        Some(hasher.hash_one(self.0))
    }
}

/// What a [`Key`] without `Hash` falls back on.
pub struct Unhashed;

impl Unhashed {
    /// No hash.
    pub fn digest(&self, _: &RandomState) -> Option<u64> {
        None
    }
}

impl<K> Deref for Key<'_, K> {
    type Target = Unhashed;

    fn deref(&self) -> &Unhashed {
        &Unhashed
    }
}
