//! How users' values become bytes: MessagePack with field names, so that types can grow.

use std::fmt;

use serde::{Serialize, de::DeserializeOwned};

use crate::Update;

/// The largest update, item or stored value, in encoded bytes.
pub(crate) const MAX_VALUE_BYTES: usize = 64 << 20;
/// Shallow enough that decoding cannot overflow a task's stack.
const MAX_DEPTH: usize = 128;

/// A value could not be written to, or read from, its stored form.
#[derive(Debug, Clone)]
pub struct CodecError(pub(crate) String);

impl fmt::Display for CodecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CodecError {}

/// Appends `value` to `bytes`, whatever its size.
#[inline]
pub(crate) fn write<T: Serialize + ?Sized>(
    value: &T,
    bytes: &mut Vec<u8>,
) -> Result<(), CodecError> {
    let mut serializer = rmp_serde::Serializer::new(bytes).with_struct_map().with_human_readable();
    value.serialize(&mut serializer).map_err(|error| CodecError(error.to_string()))
}

/// Replaces the contents of `bytes` with `value`.
#[inline]
pub(crate) fn encode_into<T: Serialize + ?Sized>(
    value: &T,
    bytes: &mut Vec<u8>,
) -> Result<(), CodecError> {
    bytes.clear();
    write(value, bytes)?;
    if bytes.len() > MAX_VALUE_BYTES {
        let (size, limit) = (bytes.len(), MAX_VALUE_BYTES >> 20);
        return Err(CodecError(format!("it takes {size} bytes, past the limit of {limit} MiB")));
    }
    Ok(())
}

pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, CodecError> {
    let mut bytes = Vec::with_capacity(64);
    encode_into(value, &mut bytes).map(|()| bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes).with_human_readable();
    deserializer.set_max_depth(MAX_DEPTH);
    T::deserialize(&mut deserializer).map_err(|error| CodecError(error.to_string()))
}

/// Encodes `value` into `bytes` and gives what a later process would read from them.
///
/// A run goes on with that copy, so live and reloaded values cannot differ, and a value that
/// cannot be read back fails now and not when somebody resumes.
pub(crate) fn round_trip<T>(value: &T, bytes: &mut Vec<u8>) -> Result<T, CodecError>
where
    T: Serialize + DeserializeOwned,
{
    encode_into(value, bytes)?;
    decode(bytes).map_err(|error| CodecError(format!("it cannot be read back: {error}")))
}

/// [`round_trip`] in place, without the reading when that could change nothing.
#[inline]
pub(crate) fn round_trip_update<U: Update>(
    update: &mut U,
    bytes: &mut Vec<u8>,
) -> Result<(), CodecError> {
    if update.is_exact() {
        return encode_into(update, bytes);
    }
    round_trip(update, bytes).map(|read| *update = read)
}
