//! A thread in memory: what its records add up to.
//!
//! A run and a reload both get there through [`Progress::apply`], so they cannot disagree.

mod copies;
mod live;
mod position;
mod questions;
mod work;

use std::collections::BTreeMap;

pub(crate) use copies::Private;
pub(crate) use live::{Live, decode_update};
pub(crate) use position::{Name, Plan, Position};
pub use questions::{Question, Questions};
pub(crate) use work::{Journal, Work};

use crate::{
    Error, Graph, Status,
    error::Result,
    record::{Base, Bytes, Cause, Gate, Record, Step, Target},
};

/// Everything about a thread except its state.
pub(crate) struct Progress<G> {
    /// When it last changed.
    pub(crate) at: u64,
    pub(crate) step: u64,
    /// The step at which it came to its position. With the task, it names a visit.
    pub(crate) arrival: u64,
    /// How often `restart_step` was called on it.
    pub(crate) restarts: u64,
    /// The latest node or block to finish in this turn.
    pub(crate) last: Option<Name<G>>,
    pub(crate) position: Position<G>,
    pub(crate) work: Work,
    /// Why an edge or a merge failed.
    pub(crate) failure: Option<String>,
    /// Each node's visits in this turn, by index.
    pub(crate) visits: Vec<u64>,
    pub(crate) limit_hit: Option<G>,
    pub(crate) meters: BTreeMap<String, u64>,
}

impl<G: Graph> Progress<G> {
    pub(crate) fn new() -> Self {
        Self {
            at: 0,
            step: 0,
            arrival: 0,
            restarts: 0,
            last: None,
            position: Position::End,
            work: Work::default(),
            failure: None,
            visits: vec![0; G::NODES.len()],
            limit_hit: None,
            meters: BTreeMap::new(),
        }
    }

    #[inline]
    pub(crate) fn status(&self) -> Status {
        match self.position {
            Position::End => Status::Done,
            Position::Cancelled => Status::Cancelled,
            Position::Node(_, Gate::Held) => Status::Paused,
            _ if self.failure.is_some() => Status::Failed,
            _ => self.work.status(),
        }
    }

    /// Whether a [`Base`] would hold all that there is to know.
    pub(crate) fn fits_in_base(&self) -> bool {
        self.failure.is_none() && self.work.is_untouched()
    }

    #[inline]
    pub(crate) fn apply(&mut self, record: &Record<'_>) -> Result<()> {
        match record {
            Record::Base(base) => self.restore(base)?,
            Record::Step(step) => self.take_step(step)?,
            Record::Fail { at, task, error, .. } => {
                (self.at, self.step) = (*at, self.step.saturating_add(1));
                match task {
                    Some(task) => self.work.fail(*task, error)?,
                    None => self.failure = Some((*error).to_owned()),
                }
            }
            Record::Wake { at, retry } => {
                self.at = *at;
                self.failure.take_if(|_| *retry);
                self.work.wake(*at, *retry)?;
            }
            Record::Stage { task, output, .. } => self.work.finish_stage(*task, output)?,
            Record::Value { task, key, value } => self.work.journal(*task)?.keep(key, value.0),
            Record::Child { task, key, records } => {
                self.work.journal(*task)?.extend_child(key, records)
            }
            Record::Wait { at, task, opened, closed, deadline } => {
                self.at = *at;
                self.work.suspend(*task, opened, closed, *deadline)?;
            }
            Record::Answer { at, id, value } => {
                self.at = *at;
                self.work.answer(id, value.0)?;
            }
            Record::Retry { .. } => {}
            Record::Meter { name, amount } => add_to_meter(&mut self.meters, name, *amount),
        }
        Ok(())
    }

    #[inline]
    fn take_step(&mut self, step: &Step<'_>) -> Result<()> {
        (self.at, self.step) = (step.at, self.step.saturating_add(1));
        match (step.cause, &mut self.position) {
            (Cause::Input, _) => {
                self.visits.fill(0);
                (self.last, self.limit_hit) = (None, None);
            }
            (Cause::Node | Cause::Block, _) => self.last = step.node.map(Name::new),
            (Cause::Resume, Position::Node(_, gate)) => *gate = Gate::Passed,
            (Cause::Restart, _) => self.restarts = self.restarts.saturating_add(1),
            _ => {}
        }
        if let Some(target) = &step.to {
            if let Target::Back(pause) = target {
                self.take_back_visit(pause);
            }
            self.move_to(target)?;
            // A restarted node is still the same visit, and keeps its idempotency keys.
            if step.cause != Cause::Restart {
                self.arrival = self.step;
                if let (Target::Node(..), Some(node)) = (target, self.position.node()) {
                    self.count_visit(node);
                }
            }
        }
        self.limit_hit = step.limit_hit.and_then(G::from_name).or(self.limit_hit);
        Ok(())
    }

    #[inline]
    fn move_to(&mut self, target: &Target<'_>) -> Result<()> {
        self.position = Position::new(target)?;
        self.work.reset(self.position.plan());
        self.failure = None;
        Ok(())
    }

    #[inline]
    fn count_visit(&mut self, node: G) {
        for &restarted in G::SHAPE.nodes[node.index()].restarts {
            self.visits[restarted] = 0;
        }
        let visits = &mut self.visits[node.index()];
        *visits = visits.saturating_add(1);
        self.limit_hit.take_if(|limited| *limited == node);
    }

    fn take_back_visit(&mut self, pause: &str) {
        if let Some(node) = self.position.node().filter(|&node| Some(node) != G::from_name(pause)) {
            self.visits[node.index()] = self.visits[node.index()].saturating_sub(1);
        }
    }

    fn restore(&mut self, base: &Base<'_>) -> Result<()> {
        *self = Self::new();
        self.move_to(&base.position)?;
        (self.at, self.step, self.arrival) = (base.at, base.step, base.arrival);
        self.restarts = base.restarts;
        self.last = base.last.map(Name::new);
        self.limit_hit = base.limit_hit.and_then(G::from_name);
        self.meters = base.meters.iter().map(|&(name, total)| (name.to_owned(), total)).collect();
        for (node, visits) in
            base.visits.iter().filter_map(|&(name, visits)| Some((G::from_name(name)?, visits)))
        {
            self.visits[node.index()] = self.visits[node.index()].saturating_add(visits);
        }
        Ok(())
    }

    /// The thread at its position, without any stored work.
    fn to_base<'a>(&'a self, previous: Option<u64>, state: &'a [u8]) -> Base<'a> {
        let visits = G::NODES.iter().zip(&self.visits).filter(|(_, visits)| **visits > 0);
        Base {
            at: self.at,
            previous,
            step: self.step,
            arrival: self.arrival,
            restarts: self.restarts,
            last: self.last.as_ref().map(Name::as_str),
            position: self.position.to_target(),
            visits: visits.map(|(node, visits)| (node.name(), *visits)).collect(),
            limit_hit: self.limit_hit.map(G::name),
            meters: self.meters.iter().map(|(name, total)| (name.as_str(), *total)).collect(),
            state: Bytes(state),
        }
    }

    /// Fails, naming what changed, if today's graph has no place for the thread.
    pub(crate) fn check_position(&self) -> Result<()> {
        match (&self.position, &self.last) {
            (Position::Edge, Some(name)) => name.require().map(drop),
            (Position::Node(name, _), _) => match G::SHAPE.nodes[name.require()?.index()].block {
                None => Ok(()),
                Some(_) => Err(Error::Changed(format!(
                    "it stands at `{}`, which is now part of a block; `restart_step` follows the edge here again",
                    name.as_str()
                ))),
            },
            (Position::Block(block), _) => block.require().map(drop),
            _ => Ok(()),
        }
    }

    /// The earliest pause whose approval the thread is using, and which an edit would make stale.
    pub(crate) fn approval_in_use(&self) -> Option<G> {
        let nodes = G::SHAPE.nodes;
        let if_it_approves = |pause: G| {
            nodes.iter().any(|node| node.approved_by == Some(pause.index())).then_some(pause)
        };
        let nearest = match &self.position {
            Position::Edge => if_it_approves(self.last.as_ref()?.known()?),
            Position::Node(name, Gate::Passed) => {
                self.approver().or_else(|| if_it_approves(name.known()?))
            }
            _ => self.approver(),
        };
        // This ends, because no path from `START` could enter a circle of approvals.
        std::iter::successors(nearest, |pause| Some(G::NODES[nodes[pause.index()].approved_by?]))
            .last()
    }

    /// The pause that must come straight before the position.
    pub(crate) fn approver(&self) -> Option<G> {
        let node = &G::SHAPE.nodes[self.position.node()?.index()];
        let approver = match node.block {
            None => node.approved_by,
            Some(block) => G::SHAPE.blocks[block]
                .lanes
                .iter()
                .find_map(|lane| G::SHAPE.nodes[lane[0]].approved_by),
        };
        approver.map(|pause| G::NODES[pause])
    }

    /// Why the thread is [`Status::Failed`].
    pub(crate) fn error(&self) -> Option<&str> {
        self.failure.as_deref().or_else(|| self.work.first_error())
    }
}

pub(crate) fn add_to_meter(meters: &mut BTreeMap<String, u64>, name: &str, amount: u64) {
    let total = meters.entry(name.to_owned()).or_default();
    *total = total.saturating_add(amount);
}

fn out_of_place() -> Error {
    Error::damaged("it does not follow from those before it")
}
