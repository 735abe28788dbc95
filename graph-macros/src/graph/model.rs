//! A graph as the proofs see it: numbers, and no tokens.

/// Where a thread can be. A block is the place of its first node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Start,
    Node(usize),
    End,
}

#[derive(Debug, Default)]
pub(super) struct Model {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub exits: Vec<Exit>,
}

#[derive(Debug, Default)]
pub(super) struct Node {
    pub pause: bool,
    pub unbounded: bool,
    pub has_fallback: bool,
    pub limit: Option<Limit>,
    pub requires: Vec<usize>,
    pub approved_by: Option<usize>,
    pub seat: Option<Seat>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Limit {
    pub per: Option<usize>,
    pub otherwise: Option<Place>,
}

/// Where in a block a node is.
#[derive(Debug, Clone, Copy)]
pub(super) struct Seat {
    pub block: usize,
    pub lane: usize,
    pub position: usize,
}

#[derive(Debug)]
pub(super) struct Block {
    pub per_item: bool,
    pub lanes: Vec<Lane>,
}

#[derive(Debug)]
pub(super) struct Lane {
    pub guarded: bool,
    pub nodes: Vec<usize>,
}

/// A way out of a place, and every place that it may choose.
#[derive(Debug)]
pub(super) struct Exit {
    pub from: Place,
    pub to: Vec<Place>,
}

impl Model {
    /// Where a thread is while `node` runs.
    pub(super) fn place_of(&self, node: usize) -> Place {
        match self.nodes[node].seat {
            Some(seat) => Place::Node(self.blocks[seat.block].lanes[0].nodes[0]),
            None => Place::Node(node),
        }
    }

    pub(super) fn block_at(&self, place: Place) -> Option<&Block> {
        let Place::Node(node) = place else { return None };
        self.nodes[node].seat.map(|seat| &self.blocks[seat.block])
    }

    /// The nodes of the branch or pipeline that `seat` is in.
    pub(super) fn lane(&self, seat: Seat) -> &Lane {
        &self.blocks[seat.block].lanes[seat.lane]
    }

    pub(super) fn is_stage(&self, node: usize) -> bool {
        self.block_at(Place::Node(node)).is_some_and(|block| block.per_item)
    }

    /// Where a thread goes when `node` is past its limit.
    pub(super) fn otherwise(&self, node: usize) -> Option<Place> {
        self.nodes[node].limit?.otherwise
    }
}
