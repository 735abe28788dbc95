//! What happened to a thread, step by step.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use serde::Serialize;
use serde_json::Value;

use super::{Thread, read_log};
use crate::{
    Error, Graph, Update, clock, codec,
    error::{Result, task_name},
    graph::UpdateOf,
    progress::{Name, Plan, Progress, add_to_meter, decode_update},
    record::{Cause, Record},
};

/// One step of a thread's history.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Step<G: Graph> {
    /// Its number. A new thread's input is step 1.
    pub step: u64,
    /// What made it.
    pub kind: StepKind,
    /// The node that ran or failed, or the first node of the block.
    pub node: Option<G>,
    /// That node's name as stored, even if the graph no longer has it.
    pub node_name: Option<String>,
    /// What was merged. For a block, every task's updates in order.
    pub update: UpdateOf<G>,
    /// Where the thread stood afterwards.
    pub next: Option<G>,
    /// When it was committed.
    pub time: SystemTime,
    /// How long its node or block worked, without the time that the thread waited.
    pub duration: Duration,
    /// What failed, or what a fallback stood in for.
    pub error: Option<String>,
    /// The error of each attempt that was retried.
    pub retries: Vec<String>,
    /// The key of each question answered on the way, with its answer.
    pub answers: Vec<(String, Value)>,
    /// What it added to each meter.
    pub meters: BTreeMap<String, u64>,
    thread: Thread<G>,
}

/// What made a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    /// Where a forked or pruned history begins. Its update sets the whole state.
    Origin,
    /// `invoke`.
    Input,
    /// A node finished.
    Node,
    /// A block finished, and merged.
    Block,
    /// A node, an edge or a merge failed.
    Failure,
    /// An edge was followed again.
    Route,
    /// `resume`.
    Resume,
    /// `update`.
    Edit,
    /// `restart_step`.
    Restart,
    /// `cancel`.
    Cancel,
}

impl<G: Graph> Step<G> {
    /// The state just after this step, read from the store now.
    pub async fn state(&self) -> Result<G::State> {
        self.thread.state_at(self.step).await
    }
}

impl<G: Graph> Thread<G> {
    /// Every step that the thread keeps, oldest first.
    pub async fn history(&self) -> Result<Vec<Step<G>>> {
        self.history_after(0).await
    }

    /// The steps after `step`, at a cost that follows them and the state, not the whole history.
    pub async fn history_after(&self, step: u64) -> Result<Vec<Step<G>>> {
        read_log(&*self.runner.store, &self.id, |info| async move {
            Self::check_graph(&info.head)?;
            let start = if step == 0 {
                info.head.start
            } else {
                self.stretch_with(step, &info.head).await?.start
            };
            let mut reader = Reader {
                thread: self,
                after: step,
                progress: Progress::new(),
                open: self.blank_step(),
                steps: Vec::new(),
            };
            for (index, bytes) in self.read(start..info.head.end).await?.iter().enumerate() {
                reader.take(&Record::read(bytes)?, index == 0)?;
            }
            Ok(reader.steps)
        })
        .await
    }

    fn blank_step(&self) -> Step<G> {
        Step {
            step: 0,
            kind: StepKind::Origin,
            node: None,
            node_name: None,
            update: Default::default(),
            next: None,
            time: SystemTime::UNIX_EPOCH,
            duration: Duration::ZERO,
            error: None,
            retries: Vec::new(),
            answers: Vec::new(),
            meters: BTreeMap::new(),
            thread: self.clone(),
        }
    }
}

/// Turns records into steps.
struct Reader<'a, G: Graph> {
    thread: &'a Thread<G>,
    after: u64,
    progress: Progress<G>,
    /// What the node or block at work has gathered so far.
    open: Step<G>,
    steps: Vec<Step<G>>,
}

impl<G: Graph> Reader<'_, G> {
    fn take(&mut self, record: &Record<'_>, is_first: bool) -> Result<()> {
        let step = self.gather(record, is_first)?;
        self.progress.apply(record)?;
        if let Some(step) = step.filter(|_| self.progress.step > self.after) {
            self.steps.push(Step {
                step: self.progress.step,
                node: step.node_name.as_deref().and_then(G::from_name),
                next: self.progress.position.name().and_then(Name::known),
                time: clock::system_time(self.progress.at),
                ..step
            });
        }
        Ok(())
    }

    /// Notes what `record` says, and gives the step if it ends one.
    fn gather(&mut self, record: &Record<'_>, is_first: bool) -> Result<Option<Step<G>>> {
        let (progress, open) = (&self.progress, &mut self.open);
        let item = |task| matches!(progress.position.plan(), Some(Plan::Items(_))).then_some(task);
        match record {
            Record::Base(base) if is_first && base.step > self.after => {
                return Ok(Some(Step {
                    update: decode_update::<G>(base.state.0)?,
                    ..self.thread.blank_step()
                }));
            }
            Record::Step(step) => {
                let mut update = self.update(step.update.0)?;
                if step.cause == Cause::Block {
                    for (_, _, bytes) in self.progress.work.updates() {
                        update = update.then(self.update(bytes)?);
                    }
                }
                let done = match step.cause {
                    Cause::Node | Cause::Block => self.close(step.at),
                    Cause::Cancel | Cause::Restart => self.close(0),
                    _ => self.thread.blank_step(),
                };
                let (node_name, error) =
                    (step.node.map(str::to_owned), step.error.map(str::to_owned).or(done.error));
                return Ok(Some(Step { kind: kind(step.cause), node_name, update, error, ..done }));
            }
            Record::Fail { at, task, node, error } => {
                let error =
                    Some(task.and_then(item).map_or_else(
                        || (*error).to_owned(),
                        |item| format!("item {item}: {error}"),
                    ));
                let fallbacks = open.error.take();
                let done = self.close(*at);
                self.open.error = fallbacks;
                return Ok(Some(Step {
                    kind: StepKind::Failure,
                    node_name: node.map(str::to_owned),
                    error,
                    ..done
                }));
            }
            Record::Stage { task, node, error: Some(error), .. } => {
                let errors = open.error.get_or_insert_default();
                let separator = if errors.is_empty() { "" } else { "\n" };
                *errors += &format!("{separator}{}: {error}", task_name(node, item(*task)));
            }
            Record::Wait { at, .. } => {
                open.duration += Duration::from_millis(at.saturating_sub(progress.at))
            }
            Record::Answer { id, value, .. } => {
                let key =
                    progress.work.questions.find(id).map(|(_, question)| question.key.clone());
                open.answers.push((
                    key.unwrap_or_default(),
                    codec::decode(value.0).map_err(Error::damaged)?,
                ));
            }
            Record::Retry { error } => open.retries.push((*error).to_owned()),
            Record::Meter { name, amount } => add_to_meter(&mut open.meters, name, *amount),
            _ => {}
        }
        Ok(None)
    }

    fn close(&mut self, at: u64) -> Step<G> {
        self.open.duration += Duration::from_millis(at.saturating_sub(self.progress.at));
        std::mem::replace(&mut self.open, self.thread.blank_step())
    }

    /// Steps that the caller has not asked for are not decoded.
    fn update(&self, bytes: &[u8]) -> Result<UpdateOf<G>> {
        decode_update::<G>(if self.progress.step >= self.after { bytes } else { &[] })
    }
}

fn kind(cause: Cause) -> StepKind {
    match cause {
        Cause::Input => StepKind::Input,
        Cause::Node => StepKind::Node,
        Cause::Block => StepKind::Block,
        Cause::Route => StepKind::Route,
        Cause::Resume => StepKind::Resume,
        Cause::Edit => StepKind::Edit,
        Cause::Restart => StepKind::Restart,
        Cause::Cancel => StepKind::Cancel,
    }
}
