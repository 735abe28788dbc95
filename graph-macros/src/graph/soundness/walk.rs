//! Runs a [`Sketch`] in every way that it can run, counting visits as the runtime does.

use std::collections::{BTreeMap, BTreeSet};

use super::sketch::{Kind, Sketch, Target, Way};

#[derive(Debug, PartialEq)]
pub(super) enum Flaw {
    Unreachable,
    CannotEnd,
    RunsOnUnattended,
    RequirementSkipped,
    Unapproved,
}

/// A thread that has just finished a node outside any block, or is at `START`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Thread {
    at: Option<usize>,
    visits: Vec<u8>,
    /// A bit for each node whose required node has done its work since that node last ran.
    cleared: u64,
}

pub(super) fn flaw(sketch: &Sketch) -> Option<Flaw> {
    check_shape(sketch).and_then(|()| check_runs(sketch)).err()
}

fn ways(sketch: &Sketch, at: Option<usize>) -> &[Way] {
    at.map_or(&sketch.entry, |node| &sketch.exits[node])
}

fn check_shape(sketch: &Sketch) -> Result<(), Flaw> {
    let reached_from = |at| {
        let mut reached = BTreeSet::new();
        let mut open: Vec<_> = ways(sketch, at).iter().map(|way| way.to).collect();
        while let Some(target) = open.pop() {
            if let (true, Some(node)) = (reached.insert(target), target) {
                open.extend(sketch.exits[node].iter().map(|way| way.to));
                open.extend(sketch.nodes[node].limit.as_ref().and_then(|limit| limit.otherwise));
            }
        }
        reached
    };
    let is_endless = |node: usize| {
        sketch.nodes[node].unbounded && reached_from(Some(node)).contains(&Some(node))
    };
    for node in (0..sketch.exits.len()).map(Some) {
        if !reached_from(None).contains(&node) {
            return Err(Flaw::Unreachable);
        } else if !reached_from(node).iter().any(|target| target.is_none_or(is_endless)) {
            return Err(Flaw::CannotEnd);
        }
    }
    Ok(())
}

fn check_runs(sketch: &Sketch) -> Result<(), Flaw> {
    let mut open = vec![Thread { at: None, visits: vec![0; sketch.exits.len()], cleared: 0 }];
    let mut steps = BTreeMap::new();
    while let Some(thread) = open.pop() {
        if steps.contains_key(&thread) {
            continue;
        }
        let mut after = Vec::new();
        for way in ways(sketch, thread.at) {
            for optional_lanes_run in [false, true] {
                let cleared = run_block(sketch, &thread, way, optional_lanes_run)?;
                let straight_from = thread.at.filter(|_| way.lanes.is_empty());
                after.extend(arrive(
                    sketch,
                    Thread { cleared, ..thread.clone() },
                    way.to,
                    straight_from,
                )?);
            }
        }
        open.extend(after.clone());
        steps.insert(thread, after);
    }
    // Take away the watched steps, then each one that leads to none that is left.
    let is_watched = |node: usize| sketch.nodes[node].pause || sketch.nodes[node].unbounded;
    steps.retain(|thread, _| !thread.at.is_some_and(is_watched));
    while let Some((last, _)) =
        steps.iter().find(|(_, after)| !after.iter().any(|next| steps.contains_key(next)))
    {
        steps.remove(&last.clone());
    }
    if steps.is_empty() { Ok(()) } else { Err(Flaw::RunsOnUnattended) }
}

/// Gives what is cleared after the block. No lane sees what another does.
fn run_block(sketch: &Sketch, thread: &Thread, way: &Way, optional: bool) -> Result<u64, Flaw> {
    let (mut gained, mut lost) = (0, 0);
    for lane in way.lanes.iter().filter(|lane| optional || lane.kind == Kind::Always) {
        let (mut cleared, mut previous) = (thread.cleared, thread.at);
        for node in lane.nodes.clone() {
            cleared = run_node(sketch, node, previous.replace(node), cleared)?;
        }
        gained |= cleared & !thread.cleared;
        lost |= thread.cleared & !cleared;
    }
    Ok((thread.cleared | gained) & !lost)
}

/// The thread after it has run `target`, or the `else` of that. `None` if it ends or fails.
fn arrive(
    sketch: &Sketch,
    mut thread: Thread,
    mut target: Target,
    mut straight_from: Option<usize>,
) -> Result<Option<Thread>, Flaw> {
    for _ in 0..=sketch.exits.len() {
        let Some(node) = target else { return Ok(None) };
        let limit = sketch.nodes[node].limit.as_ref();
        if let Some(limit) = limit.filter(|limit| thread.visits[node] >= limit.visits) {
            (target, straight_from) = (limit.otherwise.flatten(), None);
            continue;
        }
        for (other, visits) in sketch.nodes.iter().zip(&mut thread.visits) {
            if other.limit.as_ref().is_some_and(|limit| limit.per == Some(node)) {
                *visits = 0;
            }
        }
        thread.visits[node] += u8::from(limit.is_some());
        let cleared = run_node(sketch, node, straight_from, thread.cleared)?;
        return Ok(Some(Thread { at: Some(node), cleared, ..thread }));
    }
    Err(Flaw::RunsOnUnattended)
}

fn run_node(
    sketch: &Sketch,
    node: usize,
    previous: Option<usize>,
    cleared: u64,
) -> Result<u64, Flaw> {
    let spec = &sketch.nodes[node];
    if spec.requires.is_some() && cleared & (1 << node) == 0 {
        return Err(Flaw::RequirementSkipped);
    }
    if spec.approved_by.is_some_and(|pause| previous != Some(pause) || !sketch.nodes[pause].pause) {
        return Err(Flaw::Unapproved);
    }
    // At worst, a node with a fallback fails every time.
    let served = sketch
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, other)| other.requires == Some(node) && !spec.fallback);
    Ok(served.fold(cleared & !(1 << node), |cleared, (other, _)| cleared | 1 << other))
}
