//! Tells `None` from `Some(None)` and `Some(Value::Null)`, which all serialize as null.
//!
//! A write of such a value has a fourth element: the number of `Some`s around the null.

use std::fmt::{self, Display};

use serde::{
    Deserializer, Serialize, Serializer,
    de::{self, Visitor},
    forward_to_deserialize_any,
    ser::{self, Impossible},
};

/// How many `Some`s are around the null that `value` is; 0 if it is no null.
pub(super) fn count_somes(value: &impl Serialize) -> u8 {
    value.serialize(Counter(0)).unwrap_or(0)
}

/// Stops at the first thing that is neither a wrapper nor a null.
struct Counter(u8);

#[derive(Debug)]
struct NotNull;

impl Display for NotNull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not null")
    }
}

impl std::error::Error for NotNull {}

impl ser::Error for NotNull {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }
}

macro_rules! not_null {
    ($($method:ident $(<$value:ident: $bound:ident>)? ($($argument:ty),*))* => $ok:ty) => {$(
        #[inline]
        fn $method $(<$value: $bound + ?Sized>)? (self, $(_: $argument),*) -> Result<$ok, NotNull> {
            Err(NotNull)
        }
    )*};
}

type Name = &'static str;
type Never = Impossible<u8, NotNull>;

impl Serializer for Counter {
    type Ok = u8;
    type Error = NotNull;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    fn serialize_none(self) -> Result<u8, NotNull> {
        Ok(self.0)
    }

    fn serialize_unit(self) -> Result<u8, NotNull> {
        Ok(self.0)
    }

    fn serialize_unit_struct(self, _: Name) -> Result<u8, NotNull> {
        Ok(self.0)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<u8, NotNull> {
        value.serialize(Self(self.0.checked_add(1).ok_or(NotNull)?))
    }

    fn serialize_newtype_struct<T>(self, _: Name, value: &T) -> Result<u8, NotNull>
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self)
    }

    not_null! {
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_str(&str) serialize_bytes(&[u8]) collect_str<T: Display>(&T)
        serialize_unit_variant(Name, u32, Name)
        serialize_newtype_variant<T: Serialize>(Name, u32, Name, &T)
        => u8
    }

    not_null! {
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_struct(Name, usize) serialize_tuple_struct(Name, usize)
        serialize_tuple_variant(Name, u32, Name, usize)
        serialize_struct_variant(Name, u32, Name, usize)
        => Never
    }
}

/// A null inside this many `Some`s.
pub(super) struct WrappedNull(pub(super) u8);

impl<'de> Deserializer<'de> for WrappedNull {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0 {
            0 => visitor.visit_none(),
            somes => visitor.visit_some(Self(somes - 1)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: Name,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
