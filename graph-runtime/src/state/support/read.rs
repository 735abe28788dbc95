//! Deserializes updates and states, with errors that name the field.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use super::{
    Schema, Write, Writes,
    explain::{changed_reducer, unfit_value, unknown_field, unknown_stored_field},
    nulls::WrappedNull,
    writes::{REMOVE, SET},
};

impl<'de, V: Schema> Deserialize<'de> for Writes<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut writes = Self::default();
        deserializer.deserialize_any(UpdateVisitor(&mut writes))?;
        Ok(writes)
    }
}

struct UpdateVisitor<'a, V>(&'a mut Writes<V>);

impl<'de, V: Schema> Visitor<'de> for UpdateVisitor<'_, V> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a map from fields of `{}` to values, or a list of writes", V::NAME)
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_none<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Entry(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let known = |name: &str| V::position(name).ok_or_else(|| unknown_field::<V>(name));
        while let Some(field) = map.next_key_seed(Word(known))? {
            let value = map.next_value_seed(ValueOf::<V>::new(field))?;
            let reduces = V::FIELDS[field].reducer.is_some();
            self.0.push(if reduces { Write::Reduce(value) } else { Write::Set(value) });
        }
        Ok(())
    }
}

/// Reads one `[field, reducer, value]` into the list.
struct Entry<'a, V>(&'a mut Writes<V>);

const UPSERT: &str = "upsert";

enum Operation {
    Set,
    Reduce,
    Former(usize),
    Remove,
}

impl Operation {
    fn named<V: Schema>(name: &str, field: usize) -> Result<Self, String> {
        let is_current = |name| V::FIELDS[field].reducer == Some(name);
        let former = |name| V::FORMER_REDUCERS.iter().position(|former| *former == (field, name));
        match name {
            SET => Ok(Self::Set),
            _ if is_current(name) => Ok(Self::Reduce),
            REMOVE if is_current(UPSERT) || former(UPSERT).is_some() => Ok(Self::Remove),
            REMOVE => Err(changed_reducer(&V::FIELDS[field], UPSERT)),
            _ => former(name)
                .map(Self::Former)
                .ok_or_else(|| changed_reducer(&V::FIELDS[field], name)),
        }
    }
}

impl<'de, V: Schema> DeserializeSeed<'de> for Entry<'_, V> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, V: Schema> Visitor<'de> for Entry<'_, V> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a write, as [field, reducer, value]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<(), A::Error> {
        let missing = |found| A::Error::invalid_length(found, &self);
        let field = parts.next_element_seed(Word(|name: &str| match V::position(name) {
            None if !V::RETIRED.contains(&name) => Err(unknown_stored_field::<V>(name)),
            position => Ok(position),
        }))?;
        let Some(field) = field.ok_or_else(|| missing(0))? else {
            return IgnoredAny.visit_seq(parts).map(drop);
        };
        let operation =
            parts.next_element_seed(Word(|name: &str| Operation::named::<V>(name, field)))?;
        let write = match operation.ok_or_else(|| missing(1))? {
            Operation::Set => read_value(field, parts)?.map(Write::Set),
            Operation::Reduce => read_value(field, parts)?.map(Write::Reduce),
            Operation::Former(former) => {
                read_value(field, parts)?.map(|value| Write::Former(value, former))
            }
            Operation::Remove => parts.next_element()?.map(|id| Write::Remove(field, id)),
        };
        let write = write.ok_or_else(|| missing(2))?;
        self.0.push(write);
        Ok(())
    }
}

/// The rest of an entry: the value and, if it is a null inside `Some`s, their number.
fn read_value<'de, V: Schema, A: SeqAccess<'de>>(
    field: usize,
    mut parts: A,
) -> Result<Option<V>, A::Error> {
    let Some(value) = parts.next_element_seed(ValueOf::new(field))? else { return Ok(None) };
    let Some(somes) = parts.next_element()? else { return Ok(Some(value)) };
    ValueOf::new(field).deserialize(WrappedNull(somes)).map(Some).map_err(Error::custom)
}

/// Deserializes a state as serde's derive would, with first values for the missing fields.
pub fn deserialize_state<'de, V: Schema, D: Deserializer<'de>>(
    names: &'static [&'static str],
    deserializer: D,
) -> Result<V::State, D::Error> {
    deserializer.deserialize_struct(V::NAME, names, StateVisitor::<V>(V::State::default()))
}

struct StateVisitor<V: Schema>(V::State);

impl<'de, V: Schema> Visitor<'de> for StateVisitor<V> {
    type Value = V::State;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "struct {}", V::NAME)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut values: A) -> Result<V::State, A::Error> {
        for field in 0..V::FIELDS.len() {
            let Some(value) = values.next_element_seed(ValueOf::<V>::new(field))? else { break };
            value.set(&mut self.0);
        }
        Ok(self.0)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<V::State, A::Error> {
        let known = |name: &str| match V::position(name) {
            None if V::DENY_UNKNOWN_FIELDS && !V::RETIRED.contains(&name) => {
                Err(unknown_field::<V>(name))
            }
            position => Ok(position),
        };
        while let Some(field) = map.next_key_seed(Word(known))? {
            match field {
                Some(field) => map.next_value_seed(ValueOf::<V>::new(field))?.set(&mut self.0),
                None => map.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(self.0)
    }
}

/// Reads a value for one field.
struct ValueOf<V>(usize, PhantomData<V>);

impl<V> ValueOf<V> {
    fn new(field: usize) -> Self {
        Self(field, PhantomData)
    }
}

impl<'de, V: Schema> DeserializeSeed<'de> for ValueOf<V> {
    type Value = V;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V, D::Error> {
        V::deserialize(self.0, deserializer)
            .map_err(|error| Error::custom(unfit_value(&V::FIELDS[self.0], &error)))
    }
}

/// Reads a name and looks it up where it lies, without allocating.
struct Word<F>(F);

impl<'de, T, F: FnOnce(&str) -> Result<T, String>> DeserializeSeed<'de> for Word<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Word<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field or reducer")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<T, E> {
        (self.0)(name).map_err(E::custom)
    }
}
