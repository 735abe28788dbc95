//! What is stored for the current position: each task's results, values and questions.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use super::{Plan, out_of_place, questions::Open};
use crate::{
    Status,
    error::Result,
    record::{Asked, Bytes, Staged},
};

/// The tasks of a block, or the one task of a plain node.
#[derive(Default)]
pub(crate) struct Work {
    /// Empty at a plain node that has stored nothing, which keeps most steps free of allocation.
    tasks: Vec<Task>,
    at_block: bool,
    touched: bool,
    ready: usize,
    waiting: usize,
    failed: BTreeMap<usize, String>,
    deadlines: BTreeSet<(u64, usize)>,
    pub(crate) questions: Open,
}

#[derive(Default)]
pub(crate) struct Task {
    phase: Phase,
    /// How many nodes of its lane it has finished.
    pub(crate) stage: usize,
    /// What the previous stage passed on.
    pub(crate) item: Option<Box<[u8]>>,
    /// Each update so far, with the stage that made it.
    pub(crate) updates: Vec<(usize, Box<[u8]>)>,
    pub(crate) journal: Option<Box<Journal>>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Phase {
    #[default]
    Ready,
    Waiting(Option<u64>),
    Failed,
    Done,
}

/// What one visit of one node has stored.
#[derive(Default, Clone)]
pub(crate) struct Journal {
    pub(crate) values: BTreeMap<Arc<str>, Arc<[u8]>>,
    pub(crate) children: BTreeMap<Arc<str>, Vec<Arc<[u8]>>>,
    /// By question id.
    pub(crate) answers: BTreeMap<Arc<str>, Arc<[u8]>>,
}

impl Journal {
    pub(crate) fn keep(&mut self, key: &str, value: &[u8]) {
        self.values.insert(key.into(), value.into());
    }

    pub(crate) fn extend_child(&mut self, key: &str, records: &[Bytes<'_>]) {
        self.children
            .entry(key.into())
            .or_default()
            .extend(records.iter().map(|record| record.0.into()));
    }
}

impl Work {
    /// Forgets everything, and takes on the tasks of `plan`.
    #[inline]
    pub(super) fn reset(&mut self, plan: Option<&Plan>) {
        if self.touched || self.at_block {
            *self = Self::default();
        }
        let task = |runs: bool| Task {
            phase: if runs { Phase::Ready } else { Phase::Done },
            ..Task::default()
        };
        self.tasks = match plan {
            None => return,
            Some(Plan::Branches(runs)) => runs.iter().copied().map(task).collect(),
            Some(Plan::Items(items)) => (0..items.len()).map(|_| task(true)).collect(),
        };
        self.at_block = true;
        self.ready = self.tasks.iter().filter(|task| task.phase == Phase::Ready).count();
    }

    pub(super) fn is_untouched(&self) -> bool {
        !self.touched
    }

    /// Whether every task of the block is done.
    pub(crate) fn is_done(&self) -> bool {
        self.ready == 0 && self.waiting == 0 && self.failed.is_empty()
    }

    /// Whether a task has stored the result of a node, a step or a child.
    pub(crate) fn holds_results(&self) -> bool {
        let has_values = |journal: &Journal| !journal.values.is_empty();
        self.tasks
            .iter()
            .any(|task| task.stage > 0 || task.journal.as_deref().is_some_and(has_values))
    }

    #[inline]
    pub(super) fn status(&self) -> Status {
        if self.ready > 0 || self.is_done() {
            Status::Running
        } else if !self.failed.is_empty() {
            Status::Failed
        } else if self.questions.all().is_empty() {
            Status::Sleeping
        } else {
            Status::Paused
        }
    }

    pub(crate) fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// The tasks that can run now.
    pub(crate) fn ready(&self) -> impl Iterator<Item = usize> {
        (0..self.tasks.len()).filter(|&task| self.is_ready(task)).take(self.ready)
    }

    pub(crate) fn is_ready(&self, task: usize) -> bool {
        self.tasks[task].phase == Phase::Ready
    }

    /// The waiting tasks whose deadline has come by `now`.
    pub(crate) fn due(&self, now: u64) -> impl Iterator<Item = usize> {
        self.deadlines.range(..=(now, usize::MAX)).map(|&(_, task)| task)
    }

    pub(crate) fn next_deadline(&self) -> Option<u64> {
        self.deadlines.first().map(|&(deadline, _)| deadline)
    }

    pub(super) fn first_error(&self) -> Option<&str> {
        self.failed.values().next().map(String::as_str)
    }

    /// Every update of the block, in the order in which they merge, with its task and stage.
    pub(crate) fn updates(&self) -> impl Iterator<Item = (usize, usize, &[u8])> {
        let tasks = self.tasks.iter().enumerate();
        tasks.flat_map(|(index, task)| {
            task.updates.iter().map(move |(stage, update)| (index, *stage, &**update))
        })
    }

    pub(super) fn journal(&mut self, task: usize) -> Result<&mut Journal> {
        Ok(self.touch(task)?.journal.get_or_insert_default())
    }

    pub(super) fn finish_stage(&mut self, index: usize, output: &Staged<'_>) -> Result<()> {
        let task = self.touch(index)?;
        match output {
            Staged::Item(item) => task.item = Some(item.0.into()),
            Staged::Update(update) | Staged::Last(update) => {
                task.item = None;
                task.updates.reserve_exact(1);
                task.updates.push((task.stage, update.0.into()));
            }
        }
        task.stage += 1;
        task.journal = None;
        self.questions.change(index, |_| true, &[])?;
        self.set_phase(
            index,
            if matches!(output, Staged::Last(_)) { Phase::Done } else { Phase::Ready },
        )
    }

    pub(super) fn fail(&mut self, task: usize, error: &str) -> Result<()> {
        self.set_phase(task, Phase::Failed)?;
        self.failed.insert(task, error.to_owned());
        Ok(())
    }

    pub(super) fn suspend(
        &mut self,
        task: usize,
        opened: &[Asked<'_>],
        closed: &[&str],
        deadline: Option<u64>,
    ) -> Result<()> {
        self.set_phase(task, Phase::Waiting(deadline))?;
        let closed: HashSet<_> = closed.iter().copied().collect();
        self.questions.change(task, |id| closed.contains(id), opened)
    }

    pub(super) fn answer(&mut self, id: &str, value: &[u8]) -> Result<()> {
        let (task, _) = self.questions.find(id).ok_or_else(out_of_place)?;
        self.journal(task)?.answers.insert(id.into(), value.into());
        self.questions.change(task, |open| open == id, &[])?;
        self.set_phase(task, Phase::Ready)
    }

    pub(super) fn wake(&mut self, now: u64, retry: bool) -> Result<()> {
        let woken: Vec<_> =
            self.due(now).chain(self.failed.keys().copied().filter(|_| retry)).collect();
        woken.into_iter().try_for_each(|task| self.set_phase(task, Phase::Ready))
    }

    fn touch(&mut self, task: usize) -> Result<&mut Task> {
        if !self.touched && !self.at_block {
            (self.tasks, self.ready) = (vec![Task::default()], 1);
        }
        self.touched = true;
        self.tasks.get_mut(task).ok_or_else(out_of_place)
    }

    /// The only place that changes a phase, so that the counts stay true.
    fn set_phase(&mut self, task: usize, phase: Phase) -> Result<()> {
        match std::mem::replace(&mut self.touch(task)?.phase, phase) {
            Phase::Ready => self.ready -= 1,
            Phase::Waiting(deadline) => {
                self.waiting -= 1;
                deadline.map(|deadline| self.deadlines.remove(&(deadline, task)));
            }
            Phase::Failed => drop(self.failed.remove(&task)),
            Phase::Done => return Err(out_of_place()),
        }
        match phase {
            Phase::Ready => self.ready += 1,
            Phase::Waiting(deadline) => {
                self.waiting += 1;
                self.deadlines.extend(deadline.map(|deadline| (deadline, task)));
            }
            Phase::Failed | Phase::Done => {}
        }
        Ok(())
    }
}
