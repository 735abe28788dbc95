//! What a thread asks of people.

use std::{collections::HashMap, ops::Deref, sync::Arc, time::SystemTime};

use serde_json::Value;

use crate::{Error, clock, codec, error::Result, record::Asked};

/// A question that a node asked with [`Context::ask`](crate::Context::ask), or a child graph's pause.
#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    /// What [`Thread::answer`](crate::Thread::answer) takes. No other question has it.
    pub id: String,
    /// The key given to `ask`, or the name of the child's `#[pause]` node.
    pub key: String,
    /// The prompt given to `ask`. For a child's pause: its `graph`, `node` and `state`.
    pub prompt: Value,
    /// The node that asked, which may be a child graph's.
    pub node: String,
    /// The item that the node works on, in a `for` block.
    pub item: Option<usize>,
    /// When `ask_within` stops taking an answer.
    pub deadline: Option<SystemTime>,
}

/// The open questions, in the order of the branches or items that asked them.
///
/// It reads as a slice, and is shared so that a snapshot costs the same however many are open.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Questions(Arc<Vec<Arc<Question>>>);

impl Deref for Questions {
    type Target = [Arc<Question>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl IntoIterator for Questions {
    type Item = Arc<Question>;
    type IntoIter = std::vec::IntoIter<Arc<Question>>;

    fn into_iter(self) -> Self::IntoIter {
        Arc::unwrap_or_clone(self.0).into_iter()
    }
}

impl<'a> IntoIterator for &'a Questions {
    type Item = &'a Arc<Question>;
    type IntoIter = std::slice::Iter<'a, Arc<Question>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The open questions, and which task asked each.
#[derive(Default)]
pub(crate) struct Open {
    list: Questions,
    /// Parallel to `list`, and sorted.
    askers: Vec<usize>,
    asker_by_id: HashMap<String, usize>,
}

impl Open {
    pub(crate) fn all(&self) -> &Questions {
        &self.list
    }

    pub(crate) fn of(&self, task: usize) -> &[Arc<Question>] {
        &self.list[self.range(task)]
    }

    pub(crate) fn find(&self, id: &str) -> Option<(usize, &Question)> {
        let task = *self.asker_by_id.get(id)?;
        Some((task, self.of(task).iter().find(|question| question.id == id)?))
    }

    /// Closes those of the task's questions that `closes` picks, and adds `opened`.
    pub(super) fn change(
        &mut self,
        task: usize,
        closes: impl Fn(&str) -> bool,
        opened: &[Asked<'_>],
    ) -> Result<()> {
        let range = self.range(task);
        if range.is_empty() && opened.is_empty() {
            return Ok(());
        }
        let (closed, mut kept): (Vec<_>, Vec<_>) =
            self.of(task).iter().cloned().partition(|open| closes(&open.id));
        for question in closed {
            self.asker_by_id.remove(&question.id);
        }
        for asked in opened {
            self.asker_by_id.insert(asked.id.to_owned(), task);
            kept.push(Arc::new(Question {
                id: asked.id.to_owned(),
                key: asked.key.to_owned(),
                prompt: codec::decode(asked.prompt.0).map_err(Error::damaged)?,
                node: asked.node.to_owned(),
                item: asked.item,
                deadline: asked.deadline.map(clock::system_time),
            }));
        }
        self.askers.splice(range.clone(), std::iter::repeat_n(task, kept.len()));
        Arc::make_mut(&mut self.list.0).splice(range, kept);
        Ok(())
    }

    fn range(&self, task: usize) -> std::ops::Range<usize> {
        self.askers.partition_point(|&asker| asker < task)
            ..self.askers.partition_point(|&asker| asker <= task)
    }
}
