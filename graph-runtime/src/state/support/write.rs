//! Serializes updates and states.

use serde::{Serialize, Serializer, ser::SerializeSeq, ser::SerializeStruct};

use super::{Schema, Write, Writes, nulls::count_somes, writes::SET};

impl<V: Schema> Serialize for Writes<V> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.len()))?;
        for write in self.iter() {
            let (name, operation) = (V::FIELDS[write.field()].name, write.operation());
            match write {
                Write::Set(value) | Write::Reduce(value) | Write::Former(value, _) => {
                    add_entry(&mut list, name, operation, Written(value))?;
                }
                Write::Remove(_, id) => add_entry(&mut list, name, operation, id)?,
            }
        }
        list.end()
    }
}

/// See [`State::serialize_as_update`](crate::State::serialize_as_update).
pub fn serialize_as_update<V: Schema, S: Serializer>(
    state: &V::State,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(Some(V::FIELDS.len()))?;
    for (position, field) in V::FIELDS.iter().enumerate() {
        add_entry(&mut list, field.name, SET, Held::<V>(state, position))?;
    }
    list.end()
}

/// Serializes a state as serde's derive would.
pub fn serialize_state<V: Schema, S: Serializer>(
    state: &V::State,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct(V::NAME, V::FIELDS.len())?;
    for (position, field) in V::FIELDS.iter().enumerate() {
        fields.serialize_field(field.name, &Held::<V>(state, position))?;
    }
    fields.end()
}

#[inline]
fn add_entry<L: SerializeSeq>(
    list: &mut L,
    name: &str,
    operation: &str,
    value: impl Serialize,
) -> Result<(), L::Error> {
    match count_somes(&value) {
        0 => list.serialize_element(&(name, operation, value)),
        somes => list.serialize_element(&(name, operation, value, somes)),
    }
}

/// The value in a write.
struct Written<'a, V>(&'a V);

impl<V: Schema> Serialize for Written<'_, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

/// The value in one field of a state.
struct Held<'a, V: Schema>(&'a V::State, usize);

impl<V: Schema> Serialize for Held<'_, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        V::serialize_field(self.0, self.1, serializer)
    }
}
