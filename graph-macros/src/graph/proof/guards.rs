//! `requires` and `approved_by` hold on every path.

use super::{
    Fault,
    moves::{Moves, Path},
};
use crate::graph::model::{Model, Place};

/// Why passing a node's place does not show that the node did its work first.
#[derive(Debug, Clone, Copy)]
pub(in crate::graph) enum Doubt {
    Itself,
    Fallback,
    Stage,
    Guarded,
    Sibling,
    Later,
}

pub(super) fn requirements_hold(moves: &Moves) -> Vec<Fault> {
    let nodes = moves.model.nodes.iter().enumerate();
    nodes
        .flat_map(|(node, spec)| spec.requires.iter().map(move |&required| (node, required)))
        .filter_map(|(node, required)| requirement(moves, node, required))
        .collect()
}

fn requirement(moves: &Moves, node: usize, required: usize) -> Option<Fault> {
    if let Some(doubt) = doubt(moves.model, node, required) {
        return Some(Fault::Unsure { node, required, doubt });
    }
    let (here, gate) = (moves.model.place_of(node), moves.model.place_of(required));
    // In one place, and without doubt, it comes earlier in the same branch.
    if here == gate || !moves.is_reachable[here] {
        return None;
    }
    let around = |from| moves.path(from, here, |place| place != gate);
    let path = around(Place::Start).or_else(|| around(here))?;
    Some(Fault::Skips { node, required, path })
}

fn doubt(model: &Model, node: usize, required: usize) -> Option<Doubt> {
    if node == required {
        return Some(Doubt::Itself);
    } else if model.nodes[required].has_fallback {
        return Some(Doubt::Fallback);
    }
    let theirs = model.nodes[required].seat?;
    if model.is_stage(required) {
        return Some(Doubt::Stage);
    } else if model.lane(theirs).guarded {
        return Some(Doubt::Guarded);
    }
    let ours = model.nodes[node].seat.filter(|ours| ours.block == theirs.block)?;
    if ours.lane != theirs.lane {
        return Some(Doubt::Sibling);
    }
    (theirs.position > ours.position).then_some(Doubt::Later)
}

pub(super) fn approvals_hold(moves: &Moves) -> Vec<Fault> {
    let nodes = moves.model.nodes.iter().enumerate();
    nodes.filter_map(|(node, spec)| approval(moves, node, spec.approved_by?)).collect()
}

fn approval(moves: &Moves, node: usize, approver: usize) -> Option<Fault> {
    let model = moves.model;
    if !model.nodes[approver].pause {
        return Some(Fault::NotAPause { node, approver });
    }
    if let Some(seat) = model.nodes[node].seat.filter(|seat| seat.position > 0) {
        let previous = model.lane(seat).nodes[seat.position - 1];
        return Some(Fault::ApprovedMidLane { node, approver, previous });
    }
    // An `else` arrives when the approver's edge chose another node, so it is never a yes.
    let mut arrivals = moves.into[model.place_of(node)].iter();
    let &(from, hop) =
        arrivals.find(|(from, hop)| *from != Place::Node(approver) || hop.past.is_some())?;
    let mut hops = moves.path(Place::Start, from, |_| true).map_or(Vec::new(), |path| path.hops);
    hops.push(hop);
    Some(Fault::Unapproved { node, approver, path: Path { from: Place::Start, hops } })
}
