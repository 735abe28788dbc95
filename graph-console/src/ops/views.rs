//! What operations give. These are the objects of `--json` and of HTTP.

use std::{collections::BTreeMap, time::SystemTime};

use graph_runtime::{Question, Status, store::ThreadInfo};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::failure::Failure;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ThreadView {
    pub(crate) thread: String,
    pub(crate) status: Status,
    pub(crate) next: Option<String>,
    pub(crate) step: u64,
    pub(crate) state: Value,
    pub(crate) at_pause: bool,
    pub(crate) questions: Vec<QuestionView>,
    pub(crate) error: Option<String>,
    /// Whether a run is at work on it now.
    pub(crate) active: bool,
    pub(crate) last: Option<String>,
    pub(crate) deadline: Option<Timestamp>,
    pub(crate) limit_hit: Option<String>,
    pub(crate) meters: BTreeMap<String, u64>,
    pub(crate) summary: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct QuestionView {
    pub(crate) id: String,
    pub(crate) key: String,
    pub(crate) prompt: Value,
    pub(crate) node: String,
    pub(crate) item: Option<usize>,
    pub(crate) deadline: Option<Timestamp>,
}

impl From<&Question> for QuestionView {
    fn from(question: &Question) -> Self {
        let Question { id, key, prompt, node, item, deadline } = question.clone();
        Self { id, key, prompt, node, item, deadline: deadline.map(timestamp) }
    }
}

/// A thread in a listing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) thread: String,
    pub(crate) status: Status,
    pub(crate) next: Option<String>,
    pub(crate) step: u64,
    pub(crate) active: bool,
    pub(crate) updated: Timestamp,
    pub(crate) deadline: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) preview: Option<Preview>,
}

impl From<ThreadInfo> for Row {
    fn from(ThreadInfo { id, head, active }: ThreadInfo) -> Self {
        Self {
            thread: id,
            status: head.status,
            next: head.next.map(Into::into),
            step: head.step,
            active,
            updated: from_millis(head.updated_ms),
            deadline: head.due_ms.map(from_millis),
            preview: None,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Preview {
    pub(crate) title: Option<String>,
    pub(crate) at_pause: bool,
    pub(crate) questions: usize,
    pub(crate) error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Page {
    pub(crate) threads: Vec<Row>,
    /// The `after` of the next page, if there is one.
    pub(crate) next_after: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) thread: String,
    pub(crate) steps: Vec<StepView>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StepView {
    pub(crate) step: u64,
    pub(crate) kind: String,
    pub(crate) node: Option<String>,
    pub(crate) next: Option<String>,
    pub(crate) time: Timestamp,
    pub(crate) duration_ms: u64,
    pub(crate) update: Vec<WriteView>,
    pub(crate) error: Option<String>,
    pub(crate) retries: Vec<String>,
    pub(crate) answers: Vec<AnswerView>,
    pub(crate) meters: BTreeMap<String, u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct WriteView {
    pub(crate) field: String,
    /// `set`, `remove`, or the name of the field's reducer.
    pub(crate) reducer: String,
    pub(crate) value: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct AnswerView {
    pub(crate) key: String,
    pub(crate) answer: Value,
}

/// What a node is doing. Unlike a step, it is not stored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ActivityView {
    pub(crate) node: String,
    pub(crate) item: Option<usize>,
    /// The keys of the calls that lead to the node, if it is a child graph's.
    pub(crate) calls: Vec<String>,
    pub(crate) kind: ActivityKind,
    /// What was emitted, the error, or the progress line.
    pub(crate) value: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ActivityKind {
    Started,
    Emitted,
    Retrying,
    Failed,
    Finished,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// The change is stored, and the thread can be recovered from here on.
    Accepted,
    Activity(ActivityView),
    Step(Box<StepView>),
    Thread(Box<ThreadView>),
    /// The server cannot run the thread now, and will try again.
    Stalled(Failure),
}

pub(super) fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::try_from(time).unwrap_or(Timestamp::MAX)
}

fn from_millis(ms: u64) -> Timestamp {
    let time = i64::try_from(ms).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
    time.unwrap_or(Timestamp::MAX)
}
