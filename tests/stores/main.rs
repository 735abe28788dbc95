//! The memory and sled stores.
