//! The one place where a thread is.

use super::out_of_place;
use crate::{
    Error, Graph,
    error::Result,
    graph::Block,
    record::{Bytes, Gate, Target},
    store::Records,
};

/// A stored node name, which today's graph may no longer have.
pub(crate) enum Name<G> {
    Known(G),
    Gone(Box<str>),
}

impl<G: Graph> Name<G> {
    pub(crate) fn new(name: &str) -> Self {
        G::from_name(name).map_or_else(|| Self::Gone(name.into()), Self::Known)
    }

    pub(crate) fn known(&self) -> Option<G> {
        match self {
            Self::Known(node) => Some(*node),
            Self::Gone(_) => None,
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Known(node) => node.name(),
            Self::Gone(name) => name,
        }
    }

    pub(crate) fn require(&self) -> Result<G> {
        let name = self.as_str();
        self.known().ok_or_else(|| {
            Error::Changed(format!(
                "it stands at `{name}`, which `{}` no longer has; \
                 put #[alias({name:?})] on the node that took its place, or `cancel` the thread",
                G::SHAPE.name
            ))
        })
    }
}

pub(crate) enum Position<G> {
    /// The edge out of the last node is yet to be followed.
    Edge,
    Node(Name<G>, Gate),
    Block(Box<Entered<G>>),
    End,
    Cancelled,
}

/// A block as it was when the thread entered it.
pub(crate) struct Entered<G> {
    /// At least one lane, and at least one node in each.
    lanes: Vec<Vec<Name<G>>>,
    plan: Plan,
}

/// The tasks of a block.
pub(crate) enum Plan {
    /// Whether each lane runs.
    Branches(Vec<bool>),
    Items(Records),
}

impl<G: Graph> Position<G> {
    #[inline]
    pub(crate) fn new(target: &Target<'_>) -> Result<Self> {
        Ok(match target {
            Target::Edge => Self::Edge,
            Target::Node(name, gate) => Self::node_called(name, *gate),
            Target::Back(pause) => Self::node_called(pause, Gate::Held),
            Target::Branches(lanes, chosen) => Self::block(
                lanes,
                Plan::Branches((0..lanes.len()).map(|lane| chosen.contains(&lane)).collect()),
            )?,
            Target::Items(stages, items) => Self::block(
                std::slice::from_ref(stages),
                Plan::Items(items.iter().map(|item| item.0).collect()),
            )?,
            Target::End => Self::End,
            Target::Cancelled => Self::Cancelled,
        })
    }

    fn node_called(name: &str, gate: Gate) -> Self {
        Self::Node(Name::new(name), gate)
    }

    fn block(lanes: &[Vec<&str>], plan: Plan) -> Result<Self> {
        if lanes.is_empty() || lanes.iter().any(Vec::is_empty) {
            return Err(out_of_place());
        }
        let lanes =
            lanes.iter().map(|lane| lane.iter().copied().map(Name::new).collect()).collect();
        Ok(Self::Block(Box::new(Entered { lanes, plan })))
    }

    pub(crate) fn to_target(&self) -> Target<'_> {
        match self {
            Self::Edge => Target::Edge,
            Self::Node(name, gate) => Target::Node(name.as_str(), *gate),
            Self::Block(block) => {
                let lanes = block.lanes.iter().map(|lane| lane.iter().map(Name::as_str).collect());
                match &block.plan {
                    Plan::Branches(runs) => Target::Branches(
                        lanes.collect(),
                        (0..runs.len()).filter(|&lane| runs[lane]).collect(),
                    ),
                    Plan::Items(items) => {
                        Target::Items(lanes.flatten().collect(), items.iter().map(Bytes).collect())
                    }
                }
            }
            Self::End => Target::End,
            Self::Cancelled => Target::Cancelled,
        }
    }

    /// The node, or the block's first.
    pub(crate) fn name(&self) -> Option<&Name<G>> {
        match self {
            Self::Node(name, _) => Some(name),
            Self::Block(block) => Some(&block.lanes[0][0]),
            Self::Edge | Self::End | Self::Cancelled => None,
        }
    }

    pub(crate) fn node(&self) -> Option<G> {
        self.name()?.known()
    }

    pub(crate) fn plan(&self) -> Option<&Plan> {
        match self {
            Self::Block(block) => Some(&block.plan),
            _ => None,
        }
    }
}

impl<G: Graph> Entered<G> {
    /// Today's block, if it is still the one that was entered.
    pub(crate) fn require(&self) -> Result<&'static Block> {
        let first = &self.lanes[0][0];
        let today = first
            .known()
            .and_then(|node| G::SHAPE.nodes[node.index()].block)
            .map(|at| &G::SHAPE.blocks[at]);
        today.filter(|block| self.is(block)).ok_or_else(|| {
            let lanes = self.lanes.iter().map(|lane| lane.iter().map(Name::as_str).collect::<Vec<_>>().join(" -> "));
            Error::Changed(format!(
                "it stands in the block `{}`, whose nodes were [{}] and are no longer; \
                 put #[alias] on any that were renamed, or `restart_step` to enter today's block afresh",
                first.as_str(),
                lanes.collect::<Vec<_>>().join(", ")
            ))
        })
    }

    fn is(&self, block: &Block) -> bool {
        let same = |(stored, today): (&Vec<Name<G>>, &&[usize])| {
            stored.iter().map(|name| name.known().map(G::index)).eq(today.iter().copied().map(Some))
        };
        block.per_item == matches!(self.plan, Plan::Items(_))
            && block.lanes.len() == self.lanes.len()
            && self.lanes.iter().zip(block.lanes).all(same)
    }
}
