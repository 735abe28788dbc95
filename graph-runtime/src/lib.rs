//! Agent workflows as graphs that the compiler checks, run on durable checkpoints.

mod codec;
mod context;
pub mod graph;
mod node_error;
pub mod state;
pub mod store;

pub use context::Context;
pub use graph::Graph;
pub use node_error::{NodeError, NodeResult};
pub use state::{MergeError, State, Update};
pub use store::{MemoryStore, SledStore, Status, Store};

/// Every name that a graph's author needs.
pub mod prelude {
    pub use crate::{
        Context, Graph, MemoryStore, NodeError, NodeResult, SledStore, State, Status, Store, Update,
    };
}

/// What generated code reaches for. Not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::graph::support as graph;
    pub use crate::state::support as state;
}
