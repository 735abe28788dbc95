//! A graph's nodes and edges as constant data. Nodes are named by their index in [`Shape::nodes`].

use serde::Serialize;

/// Everything about a graph that is known at compile time.
#[derive(Debug, Serialize)]
pub struct Shape {
    /// The enum's name. A stored thread belongs to it.
    pub name: &'static str,
    /// Earlier names of the enum, from `#[alias]` on it.
    pub aliases: &'static [&'static str],
    /// The doc comment.
    pub docs: &'static str,
    /// The nodes, in declaration order.
    pub nodes: &'static [Node],
    /// Every way from one node to the next, into, within and out of blocks too.
    pub edges: &'static [Edge],
    /// The `[..]` and `for` blocks.
    pub blocks: &'static [Block],
}

impl Shape {
    /// Whether threads stored under this graph name are this graph's.
    pub fn goes_by(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }
}

/// One node and its attributes.
#[derive(Debug, Serialize)]
pub struct Node {
    /// The name, as written, without any `r#`.
    pub name: &'static str,
    /// The doc comment.
    pub docs: &'static str,
    /// Whether a thread stops before this node.
    pub pause: bool,
    /// Its `#[max_visits]`.
    pub limit: Option<Limit>,
    /// The nodes whose count starts again here, because their limit is `per` this node.
    pub restarts: &'static [usize],
    /// The pause that must come straight before this node.
    pub approved_by: Option<usize>,
    /// The index in [`Shape::blocks`] of the block that holds this node.
    pub block: Option<usize>,
    /// The node's graph attributes as written, such as `retry(2)`.
    pub attributes: &'static [&'static str],
}

/// A node's `#[max_visits]`.
#[derive(Debug, Serialize)]
pub struct Limit {
    /// Where the thread goes past the limit. With none, it fails.
    pub otherwise: Option<Endpoint>,
}

/// One end of an edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Endpoint {
    /// `START`.
    Start,
    /// A node.
    Node(usize),
    /// `END`.
    End,
}

/// One way from a node to the next.
#[derive(Debug, Serialize)]
pub struct Edge {
    /// Where it leaves.
    pub from: Endpoint,
    /// Where it arrives.
    pub to: Endpoint,
    /// The condition as written, or empty when there is none.
    pub label: &'static str,
}

/// Work that runs at once. A block goes by the first node of its first lane.
#[derive(Debug, Serialize)]
pub struct Block {
    /// Whether this is a `for` block, whose one lane runs once per item.
    pub per_item: bool,
    /// Each branch's nodes, or the stages, in order.
    pub lanes: &'static [&'static [usize]],
}
