//! What nodes call.
