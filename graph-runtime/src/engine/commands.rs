//! What callers do to a thread, short of running its nodes. Each commits or changes nothing.

use serde_json::Value;

use super::{Engine, Offer, Sink};
use crate::{
    Error, Graph, State, Status, Update, clock, codec,
    error::Result,
    graph::UpdateOf,
    progress::{Live, Position},
    record::{Bytes, Cause, Gate, Record, Target},
};

impl<G: Graph> Engine<'_, G> {
    /// Begins a new log with the first state, so that later changes to `#[default]` cannot alter it.
    pub(crate) fn create(&mut self) -> Result<()> {
        let base = self.live.base(None)?;
        self.live = Live::check_base(&base)?;
        self.pending.push(&base);
        Ok(())
    }

    pub(crate) async fn start(&mut self, input: UpdateOf<G>) -> Result<()> {
        let status = self.live.progress.status();
        if !status.is_finished() {
            return Err(Error::Unfinished(status));
        }
        self.absorb(G::State::resets().then(input), "invoke")?;
        self.leave(Cause::Input, None, None).await
    }

    pub(crate) async fn resume(&mut self, update: UpdateOf<G>) -> Result<()> {
        let Position::Node(_, Gate::Held) = self.live.progress.position else {
            return Err(Error::NotPaused(self.live.progress.status()));
        };
        self.absorb(update, "resume_with")?;
        self.command(Cause::Resume, None).await
    }

    pub(crate) async fn edit(&mut self, update: UpdateOf<G>) -> Result<()> {
        let pause = self.live.progress.approval_in_use().filter(|_| !update.is_empty());
        if let Some(pause) = pause.filter(|_| self.live.progress.work.holds_results()) {
            return Err(Error::ApprovalInUse(pause.name()));
        }
        self.absorb(update, "update")?;
        self.command(Cause::Edit, pause.map(|pause| Target::Back(pause.name()))).await
    }

    pub(crate) async fn restart(&mut self) -> Result<()> {
        let progress = &self.live.progress;
        let to = match (&progress.position, progress.position.node()) {
            (Position::End | Position::Cancelled, _) => return Ok(()),
            (Position::Node(_, gate), Some(node)) if progress.check_position().is_ok() => {
                Target::Node(node.name(), *gate)
            }
            // A block's items and branches come from the edge into it.
            _ => {
                progress.last.as_ref().map(|last| last.require()).transpose()?;
                Target::Edge
            }
        };
        self.command(Cause::Restart, Some(to)).await
    }

    pub(crate) async fn cancel(&mut self) -> Result<()> {
        if self.live.progress.status().is_finished() {
            return Ok(());
        }
        self.command(Cause::Cancel, Some(Target::Cancelled)).await
    }

    /// Lets whatever failed, was interrupted or is due go on. It never passes a pause.
    pub(crate) async fn wake(&mut self) -> Result<()> {
        let (progress, now) = (&self.live.progress, clock::now_ms());
        let has_work = matches!(progress.status(), Status::Running | Status::Failed);
        if has_work || progress.work.due(now).next().is_some() {
            self.record(&Record::Wake { at: now, retry: true })?;
        }
        self.wake_answered()?;
        self.hold_for_new_pause().await?;
        self.commit().await
    }

    /// In a child, lets the tasks go on whose answers the thread has been given.
    fn wake_answered(&mut self) -> Result<()> {
        let Sink::Parent { visit, .. } = self.sink else { return Ok(()) };
        let Some(answers) = &visit.answers else { return Ok(()) };
        let open = self.live.progress.work.questions.all().iter();
        let answered: Vec<_> = open.filter(|question| answers.has(&question.id)).cloned().collect();
        let at = clock::now_ms();
        // The values stay with the thread's own task.
        answered.iter().try_for_each(|question| {
            self.record(&Record::Answer { at, id: &question.id, value: Bytes(&[]) })
        })
    }

    /// Stops a stored thread at a `#[pause]` that was added to the code after it had come by.
    async fn hold_for_new_pause(&mut self) -> Result<()> {
        let progress = &self.live.progress;
        let last = progress.last.as_ref().and_then(|last| last.known());
        let skipped = progress.approver().filter(|&pause| last != Some(pause));
        let unpassed = progress.position.node().filter(|node| {
            G::SHAPE.nodes[node.index()].pause
                && matches!(progress.position, Position::Node(_, Gate::Open))
        });
        let Some(pause) = skipped.or(unpassed) else { return Ok(()) };
        self.update_bytes.clear();
        self.command(Cause::Route, Some(Target::Back(pause.name()))).await
    }

    /// Holds out an answer, which [`drive`](Self::drive) then takes to the node that asked.
    pub(crate) async fn offer(&mut self, id: &str, answer: &Value, then_stop: bool) -> Result<()> {
        self.hold_for_new_pause().await?;
        let open = self.live.progress.work.questions.find(id);
        let in_time = open.filter(|(_, question)| {
            question.deadline.is_none_or(|end| clock::now_ms() < clock::millis(end))
        });
        let (task, _) = in_time.ok_or_else(|| Error::UnknownQuestion(id.to_owned()))?;
        let mut value = Vec::new();
        codec::round_trip(answer, &mut value)
            .map_err(|error| Error::unstorable("the answer", error))?;
        self.offer = Some(Offer { task, id: id.into(), value: value.into() });
        self.stop_once_answered = then_stop;
        Ok(())
    }

    /// Commits `update_bytes` as a step that follows no edge.
    async fn command(&mut self, cause: Cause, to: Option<Target<'static>>) -> Result<()> {
        let update = std::mem::take(&mut self.update_bytes);
        self.record(&Record::command(cause, &update, to))?;
        self.commit().await
    }
}
