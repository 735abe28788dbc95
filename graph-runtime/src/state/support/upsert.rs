//! The `upsert` reducer: lists of items that have an id.

use std::fmt::{self, Debug};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, ser};
use serde_json::Value;

use super::{Indexes, Lookup, Reduced, index::Digest};

/// The id of an item to remove.
///
/// A macro cannot name the type of another struct's field, so the id is held in serde's data model
/// until it meets the list. A setter cannot fail, so a failure to get there is held too.
#[derive(Clone)]
pub struct Id(Box<Result<Value, String>>);

impl Id {
    /// Takes any form of the id that serializes as the id does, such as `&str` for `String`.
    pub fn new(id: impl Serialize) -> Self {
        let value = serde_json::to_value(id);
        Self(Box::new(value.map_err(|error| format!("the id to remove is not valid: {error}"))))
    }

    fn typed<K: DeserializeOwned>(&self) -> Result<K, String> {
        K::deserialize((*self.0).as_ref()?)
            .map_err(|error| format!("the id to remove is not of the items' id type: {error}"))
    }
}

impl Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Ok(value) => write!(f, "{value}"),
            Err(reason) => write!(f, "<{reason}>"),
        }
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (*self.0).as_ref().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|value| Self(Box::new(Ok(value))))
    }
}

/// A list of `T` whose items are known by an id.
#[diagnostic::on_unimplemented(
    message = "`upsert` does not work on `{Self}`",
    label = "not a `Vec`",
    note = "`upsert` takes a `Vec` of items that have an `id` field; for a map, use `merge`"
)]
pub trait Upsert<T> {
    /// Puts each item in the place of the one with its id, or else at the end.
    fn upsert<K: PartialEq>(
        &mut self,
        items: Self,
        id: fn(&T) -> &K,
        digest: Digest<K>,
        lookup: Lookup<'_>,
    ) -> Reduced;

    /// Takes out the items that have one of the `unwanted` ids.
    fn remove<K: PartialEq + DeserializeOwned>(
        &mut self,
        unwanted: &[Id],
        id: fn(&T) -> &K,
        digest: Digest<K>,
    ) -> Reduced;

    /// Undoes the upsert of `items`.
    fn rewind<K: PartialEq>(
        &mut self,
        base: &Self,
        items: &Self,
        id: fn(&T) -> &K,
        digest: Digest<K>,
    );
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Upsert<T> for Vec<T> {
    fn upsert<K: PartialEq>(
        &mut self,
        items: Self,
        id: fn(&T) -> &K,
        digest: Digest<K>,
        mut lookup: Lookup<'_>,
    ) -> Reduced {
        for item in items {
            match lookup.find(self, id(&item), id, digest) {
                Some(position) => self[position] = item,
                None => self.push(item),
            }
        }
        Ok(())
    }

    fn remove<K: PartialEq + DeserializeOwned>(
        &mut self,
        unwanted: &[Id],
        id: fn(&T) -> &K,
        digest: Digest<K>,
    ) -> Reduced {
        let unwanted = unwanted.iter().map(Id::typed).collect::<Result<Vec<K>, _>>()?;
        let mut indexes = Indexes::default();
        self.retain(|item| indexes.lookup(0).find(&unwanted, id(item), |id| id, digest).is_none());
        Ok(())
    }

    fn rewind<K: PartialEq>(
        &mut self,
        base: &Self,
        items: &Self,
        id: fn(&T) -> &K,
        digest: Digest<K>,
    ) {
        self.truncate(base.len());
        let mut indexes = Indexes::default();
        for item in items {
            // The list is shorter than `base` only after a write whose rewinding copies all of it.
            if let Some(position) = indexes.lookup(0).find(base, id(item), id, digest)
                && let Some(written) = self.get_mut(position)
            {
                written.clone_from(&base[position]);
            }
        }
    }
}
