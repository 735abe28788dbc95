//! Every loop has a way out, and cannot turn for ever with nobody watching.

use std::collections::HashSet;

use super::{
    Fault,
    moves::{Moves, Path},
};
use crate::graph::model::{Node, Place};

pub(super) fn all_can_end_and_are_limited(moves: &Moves) -> Vec<Fault> {
    // A place that cannot reach `END` leads to a dead end or to a loop with no way out.
    let (traps, open): (Vec<_>, Vec<_>) =
        moves.loops(&moves.reachable).into_iter().partition(|part| is_trap(moves, part));
    let mut faults: Vec<_> =
        traps.iter().filter_map(|part| Some(Fault::Trapped(cycle(moves, part)?.1))).collect();

    // An endless run comes to stay within one loop. It cannot keep visiting a node whose count
    // that loop never starts again, so such nodes are taken out until no loop is left.
    let mut places = open.concat();
    places
        .retain(|&place| node_at(moves, place).is_some_and(|node| !node.pause && !node.unbounded));
    while !places.is_empty() {
        for part in moves.loops(&std::mem::take(&mut places)) {
            let members: HashSet<_> = part.iter().copied().collect();
            let is_limited = |place| {
                let limit = node_at(moves, place).and_then(|node| node.limit);
                limit.is_some_and(|limit| {
                    limit.per.is_none_or(|per| !members.contains(&Place::Node(per)))
                })
            };
            if part.iter().any(|&place| is_limited(place)) {
                places.extend(part.iter().filter(|&&place| !is_limited(place)));
            } else {
                faults.extend(endless(moves, &part));
            }
        }
    }
    faults
}

fn node_at<'a>(moves: &Moves<'a>, place: Place) -> Option<&'a Node> {
    let Place::Node(node) = place else { return None };
    Some(&moves.model.nodes[node])
}

fn is_trap(moves: &Moves, part: &[Place]) -> bool {
    let members: HashSet<_> = part.iter().collect();
    part.iter().all(|&place| {
        node_at(moves, place).is_some_and(|node| !node.unbounded)
            && moves.out[place].iter().all(|hop| members.contains(&hop.to))
    })
}

/// A shortest cycle within the loop `part`, from its first node outside a block.
fn cycle(moves: &Moves, part: &[Place]) -> Option<(usize, Path)> {
    let first = *part.iter().min_by_key(|&&place| moves.model.block_at(place).is_some())?;
    let (Place::Node(node), members) = (first, moves.set(part)) else { return None };
    Some((node, moves.path(first, first, |place| members[place])?))
}

/// Says why `part`, a loop in which no limit counts, can turn for ever.
fn endless(moves: &Moves, part: &[Place]) -> Vec<Fault> {
    let per_of = |place| node_at(moves, place)?.limit?.per;
    let without_limits: Vec<_> = part.iter().copied().filter(|&p| per_of(p).is_none()).collect();
    let unlimited = moves.loops(&without_limits);
    if !unlimited.is_empty() {
        let cycles = unlimited.iter().filter_map(|part| cycle(moves, part));
        return cycles.map(|(node, cycle)| Fault::Unlimited { node, cycle }).collect();
    }
    let members = moves.set(part);
    let restarted = part.iter().find_map(|&place| {
        let (Place::Node(node), per) = (place, per_of(place)?) else { return None };
        let mut cycle = moves.path(place, Place::Node(per), |place| members[place])?;
        cycle.hops.extend(moves.path(Place::Node(per), place, |place| members[place])?.hops);
        Some(Fault::Restarted { node, per, cycle })
    });
    Vec::from_iter(restarted)
}
