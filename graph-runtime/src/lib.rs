//! Agent workflows as graphs that the compiler checks, run on durable checkpoints.

mod clock;
mod codec;
mod context;
mod engine;
mod error;
mod events;
pub mod graph;
mod memory;
mod node_error;
mod progress;
mod record;
mod runner;
pub mod state;
pub mod store;
mod thread;
mod transfer;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use context::Context;
pub use error::Error;
pub use events::{Activity, Event, Events};
pub use graph::Graph;
#[doc = include_str!("state/attribute.md")]
pub use graph_macros::state;
pub use memory::Memory;
pub use node_error::{NodeError, NodeResult};
pub use progress::{Question, Questions};
pub use runner::Runner;
pub use state::{MergeError, State, Update};
pub use store::{MemoryStore, SledStore, Status, Store};
pub use thread::{Run, Snapshot, Step, StepKind, Thread};
pub use transfer::Transferred;

/// Every name that a graph's author needs.
pub mod prelude {
    pub use crate::graph::language::graph;
    pub use crate::{
        Activity, Context, Error, Event, Events, Graph, Memory, MemoryStore, MergeError, NodeError,
        NodeResult, Question, Run, Runner, SledStore, Snapshot, State, Status, Step, StepKind,
        Store, Thread, Update,
    };
    pub use futures_core::Stream;
    pub use graph_macros::state;
}

/// What generated code reaches for. Not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::graph::support as graph;
    pub use crate::state::support as state;
    pub use graph_macros::State;
}

/// No lock here is held across code that can panic half way through a change.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
