//! Every move that a thread can make, and searches over them. Nothing here recurses.

use std::{
    collections::VecDeque,
    ops::{Index, IndexMut},
};

use crate::graph::model::{Model, Place};

/// One move. With `past`, it is the `else` of that node, which the thread does not visit.
#[derive(Debug, Clone, Copy)]
pub(in crate::graph) struct Hop {
    pub to: Place,
    pub past: Option<usize>,
}

#[derive(Debug)]
pub(in crate::graph) struct Path {
    pub from: Place,
    pub hops: Vec<Hop>,
}

/// A value for each place.
#[derive(Clone)]
pub(super) struct PerPlace<T>(Vec<T>);

fn slot(place: Place) -> usize {
    match place {
        Place::Start => 0,
        Place::End => 1,
        Place::Node(node) => node + 2,
    }
}

impl<T: Clone> PerPlace<T> {
    pub(super) fn new(model: &Model, value: T) -> Self {
        Self(vec![value; model.nodes.len() + 2])
    }
}

impl<T> Index<Place> for PerPlace<T> {
    type Output = T;

    fn index(&self, place: Place) -> &T {
        &self.0[slot(place)]
    }
}

impl<T> IndexMut<Place> for PerPlace<T> {
    fn index_mut(&mut self, place: Place) -> &mut T {
        &mut self.0[slot(place)]
    }
}

pub(super) struct Moves<'a> {
    pub model: &'a Model,
    pub out: PerPlace<Vec<Hop>>,
    pub into: PerPlace<Vec<(Place, Hop)>>,
    /// What a thread can reach, nearest to `START` first.
    pub reachable: Vec<Place>,
    pub is_reachable: PerPlace<bool>,
}

impl<'a> Moves<'a> {
    /// The model must have no cycle of `else` targets.
    pub(super) fn new(model: &'a Model) -> Self {
        let mut out = PerPlace::new(model, Vec::new());
        for exit in &model.exits {
            for &to in &exit.to {
                let hops = std::iter::successors(Some(Hop { to, past: None }), |hop| {
                    let Place::Node(full) = hop.to else { return None };
                    Some(Hop { to: model.otherwise(full)?, past: Some(full) })
                });
                out[exit.from].extend(hops);
            }
        }
        let mut into = PerPlace::new(model, Vec::new());
        let (mut reachable, mut is_reachable) = (vec![Place::Start], PerPlace::new(model, false));
        is_reachable[Place::Start] = true;
        let mut done = 0;
        while let Some(&from) = reachable.get(done) {
            done += 1;
            for &hop in &out[from] {
                into[hop.to].push((from, hop));
                if !std::mem::replace(&mut is_reachable[hop.to], true) {
                    reachable.push(hop.to);
                }
            }
        }
        Self { model, out, into, reachable, is_reachable }
    }

    /// A shortest path of at least one move that passes, between its ends, only `allowed` places.
    pub(super) fn path(
        &self,
        from: Place,
        to: Place,
        allowed: impl Fn(Place) -> bool,
    ) -> Option<Path> {
        let mut reached_by = PerPlace::new(self.model, None);
        let mut queue = VecDeque::from([from]);
        while reached_by[to].is_none() {
            let place = queue.pop_front()?;
            for &hop in &self.out[place] {
                if reached_by[hop.to].is_none() && (hop.to == to || allowed(hop.to)) {
                    reached_by[hop.to] = Some((place, hop));
                    queue.push_back(hop.to);
                }
            }
        }
        let back = |&(place, _): &(Place, Hop)| reached_by[place].filter(|_| place != from);
        let mut hops: Vec<_> =
            std::iter::successors(reached_by[to], back).map(|(_, hop)| hop).collect();
        hops.reverse();
        Some(Path { from, hops })
    }

    /// The loops among `places`: their strongly connected parts that hold a cycle (Kosaraju).
    ///
    /// Each keeps the order of `places`.
    pub(super) fn loops(&self, places: &[Place]) -> Vec<Vec<Place>> {
        let mut part_of = PerPlace::new(self.model, None);
        let mut unassigned = self.set(places);
        let mut parts = Vec::new();
        for root in self.finishing_order(places).into_iter().rev() {
            let mut stack = vec![root];
            while let Some(place) = stack.pop() {
                if std::mem::take(&mut unassigned[place]) {
                    part_of[place] = Some(parts.len());
                    stack.extend(self.into[place].iter().map(|&(from, _)| from));
                }
            }
            parts.push(Vec::new());
        }
        for &place in places {
            if let Some(part) = part_of[place] {
                parts[part].push(place);
            }
        }
        parts.retain(|part| match part.as_slice() {
            [only] => self.out[*only].iter().any(|hop| hop.to == *only),
            places => !places.is_empty(),
        });
        parts
    }

    fn finishing_order(&self, places: &[Place]) -> Vec<Place> {
        let (mut unseen, mut order) = (self.set(places), Vec::new());
        for &root in places {
            let mut stack = Vec::new();
            if std::mem::take(&mut unseen[root]) {
                stack.push((root, self.out[root].iter()));
            }
            while let Some((place, hops)) = stack.last_mut() {
                match hops.find(|hop| std::mem::take(&mut unseen[hop.to])) {
                    Some(hop) => stack.push((hop.to, self.out[hop.to].iter())),
                    None => {
                        order.push(*place);
                        stack.pop();
                    }
                }
            }
        }
        order
    }

    pub(super) fn set(&self, places: &[Place]) -> PerPlace<bool> {
        let mut set = PerPlace::new(self.model, false);
        places.iter().for_each(|&place| set[place] = true);
        set
    }
}
