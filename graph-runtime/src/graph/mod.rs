//! What `graph!` generates, and what the runner asks of it.

mod draw;
pub(crate) mod language;
mod shape;
#[doc(hidden)]
pub mod support;

use std::{fmt::Debug, time::Duration};

pub use crate::codec::CodecError;
use crate::{Context, NodeError, NodeResult, State};
pub use shape::{Block, Edge, Endpoint, Limit, Node, Shape};

/// The most items that one `for` block takes.
pub const MAX_ITEMS: usize = 1_000_000;

/// The update type of a graph's state.
pub type UpdateOf<G> = <<G as Graph>::State as State>::Update;

/// A checked graph, as an enum with one variant per node. `graph!` implements it.
pub trait Graph: Copy + Eq + Debug + Send + Sync + Unpin + 'static {
    /// What the nodes read and update.
    type State: State;
    /// The services that nodes reach through [`Context::deps`].
    type Deps: Send + Sync + 'static;

    /// The nodes and edges, as data.
    const SHAPE: &'static Shape;
    /// Every node, in the order of [`Shape::nodes`].
    const NODES: &'static [Self];

    /// The node's position in [`Self::NODES`].
    fn index(self) -> usize;

    /// The node with this name or `#[alias]`.
    fn from_name(name: &str) -> Option<Self>;

    /// The node's name, as written in `graph!`.
    fn name(self) -> &'static str {
        Self::SHAPE.nodes[self.index()].name
    }

    /// Evaluates the edge out of `from`, or out of `START`.
    ///
    /// For any node of a block, this is the edge out of the whole block.
    #[doc(hidden)]
    fn route(from: Option<Self>, state: &Self::State, deps: &Self::Deps) -> Route<Self>;

    /// Evaluates the node's `max_visits` expression.
    #[doc(hidden)]
    fn max_visits(self, state: &Self::State, deps: &Self::Deps) -> Option<u64>;

    /// Evaluates the node's `retry`, `timeout` and `concurrency` expressions.
    #[doc(hidden)]
    fn policy(self, state: &Self::State, deps: &Self::Deps) -> Policy;

    /// Calls the node's function. `item` is a stage's encoded item, and empty for other nodes.
    #[doc(hidden)]
    fn run(
        self,
        state: &Self::State,
        cx: &Context<Self::Deps>,
        item: &[u8],
    ) -> impl Future<Output = Result<NodeResult<Output<UpdateOf<Self>>>, CodecError>> + Send;

    /// Calls the node's `#[fallback]`, if it has one.
    #[doc(hidden)]
    fn fallback(
        self,
        state: &Self::State,
        item: &[u8],
        error: &NodeError,
    ) -> Option<Result<UpdateOf<Self>, CodecError>>;
}

/// Where an edge leads.
#[doc(hidden)]
#[derive(Debug)]
pub enum Route<G> {
    End,
    /// To a node outside any block.
    Node(G),
    /// Into a `[..]` block, named by its first node, with the lanes whose guards hold.
    Branches(G, Vec<usize>),
    /// Into a `for` block, named by its first stage, with the encoded items.
    Items(G, Result<Vec<Vec<u8>>, CodecError>),
}

/// What a node's function gave.
#[doc(hidden)]
#[derive(Debug)]
pub enum Output<U> {
    Update(U),
    /// The next stage's encoded item.
    Item(Vec<u8>),
}

/// How a node is run.
#[doc(hidden)]
#[derive(Debug, Default, Clone, Copy)]
pub struct Policy {
    pub retries: u32,
    pub timeout: Option<Duration>,
    pub concurrency: Option<usize>,
}
