//! What a graph that compiles is proved to be. Each function is one promise.

mod guards;
mod loops;
mod moves;

use std::collections::HashSet;

use super::model::{Model, Place};
pub(super) use guards::Doubt;
use moves::Moves;
pub(super) use moves::Path;

/// A broken promise. Numbers are nodes, unless they are called exits.
#[derive(Debug)]
pub(super) enum Fault {
    NoEntry,
    SecondExit {
        exit: usize,
    },
    DeadEnd(Place),
    Unreachable(Vec<usize>),
    /// Each of these is the `else` of the one before, and the first that of the last.
    ElseCycle(Vec<usize>),
    /// No way leads out of this loop.
    Trapped(Path),
    /// The loop starts at `node`, which could hold its limit.
    Unlimited {
        node: usize,
        cycle: Path,
    },
    /// The loop passes `node`, and also the `per` that starts its count again.
    Restarted {
        node: usize,
        per: usize,
        cycle: Path,
    },
    Skips {
        node: usize,
        required: usize,
        path: Path,
    },
    Unsure {
        node: usize,
        required: usize,
        doubt: Doubt,
    },
    NotAPause {
        node: usize,
        approver: usize,
    },
    /// The path's last move is not the approver's own edge.
    Unapproved {
        node: usize,
        approver: usize,
        path: Path,
    },
    /// In its block, `node` comes after `previous`.
    ApprovedMidLane {
        node: usize,
        approver: usize,
        previous: usize,
    },
}

pub(super) fn faults(model: &Model) -> Vec<Fault> {
    if !model.exits.iter().any(|exit| exit.from == Place::Start) {
        return vec![Fault::NoEntry];
    }
    let mut faults = else_chains_end(model);
    if !faults.is_empty() {
        return faults;
    }
    let moves = Moves::new(model);
    faults.extend(at_most_one_way_out(model));
    let ambiguous = !faults.is_empty();
    faults.extend(no_dead_end(&moves));
    faults.extend(all_reachable(&moves));
    // Paths along an edge that is one too many would be made up.
    if !ambiguous {
        faults.extend(loops::all_can_end_and_are_limited(&moves));
        faults.extend(guards::requirements_hold(&moves));
        faults.extend(guards::approvals_hold(&moves));
    }
    faults
}

fn else_chains_end(model: &Model) -> Vec<Fault> {
    let mut seen = vec![false; model.nodes.len()];
    let mut faults = Vec::new();
    for first in 0..model.nodes.len() {
        let (mut chain, mut next) = (Vec::new(), Some(Place::Node(first)));
        while let Some(Place::Node(node)) = next {
            if std::mem::replace(&mut seen[node], true) {
                let start = chain.iter().position(|&earlier| earlier == node);
                faults.extend(start.map(|start| Fault::ElseCycle(chain.split_off(start))));
                break;
            }
            chain.push(node);
            next = model.otherwise(node);
        }
    }
    faults
}

fn at_most_one_way_out(model: &Model) -> Vec<Fault> {
    let (mut left, mut reported) = (HashSet::new(), HashSet::new());
    let exits = model.exits.iter().enumerate();
    exits
        .filter(|(_, exit)| !left.insert(exit.from) && reported.insert(exit.from))
        .map(|(exit, _)| Fault::SecondExit { exit })
        .collect()
}

fn no_dead_end(moves: &Moves) -> Vec<Fault> {
    let places = moves.reachable.iter().copied();
    places
        .filter(|&place| place != Place::End && moves.out[place].is_empty())
        .map(Fault::DeadEnd)
        .collect()
}

fn all_reachable(moves: &Moves) -> Option<Fault> {
    let nodes = 0..moves.model.nodes.len();
    let cut_off: Vec<_> =
        nodes.filter(|&node| !moves.is_reachable[moves.model.place_of(node)]).collect();
    (!cut_off.is_empty()).then_some(Fault::Unreachable(cut_off))
}
