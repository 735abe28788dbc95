//! Going back to an earlier step: to look at it, to fork from it, or to forget all before it.

use std::ops::Range;

use super::{Snapshot, Thread, read_log};
use crate::{
    Error, Graph,
    engine::summarize,
    error::Result,
    progress::{Live, Position},
    record::{Cause, Gate, Record, Target},
    store::{ClaimMode, Head, Records, Writer},
};

impl<G: Graph> Thread<G> {
    /// The thread as it was just after `step`.
    pub async fn snapshot_at(&self, step: u64) -> Result<Snapshot<G>> {
        Ok(Snapshot::of(&self.live_at(step).await?))
    }

    /// The state as it was just after `step`.
    pub async fn state_at(&self, step: u64) -> Result<G::State> {
        Ok(self.snapshot_at(step).await?.into_state())
    }

    /// Makes a new thread with the state, position and visit counts of `step`, but none of its
    /// stored values or answers. Nothing runs until you `recover` or `resume` the fork.
    ///
    /// An approval is not inherited: a fork from after a pause, and before the end of the node that
    /// it approves, starts at the pause.
    pub async fn fork(&self, step: u64, id: impl AsRef<str>) -> Result<Self> {
        let mut live = self.live_at(step).await?;
        let progress = &mut live.progress;
        let passed = progress
            .position
            .node()
            .filter(|_| matches!(progress.position, Position::Node(_, Gate::Passed)));
        if let Some(pause) = progress.approval_in_use().or(passed) {
            let to = Some(Target::Back(pause.name()));
            progress.apply(&Record::command(Cause::Edit, &[], to))?;
        }
        (progress.at, progress.step, progress.arrival) = (crate::clock::now_ms(), step, step);
        progress.check_position()?;
        let base = live.base(None)?;
        let mut head = Head { end: 1, ..Self::new_head() };
        summarize(&Live::<G>::check_base(&base)?.progress, &mut head);

        let fork = self.runner.thread(id);
        let (writer, existing) = match fork.claim(ClaimMode::Refuse).await {
            Err(Error::Busy(_) | Error::WrongGraph { .. }) => {
                return Err(Error::ThreadExists(fork.id.to_string()));
            }
            claimed => claimed?,
        };
        let created = match existing {
            Some(_) => Err(Error::ThreadExists(fork.id.to_string())),
            None => writer
                .writer()
                .append(&[base].into_iter().collect(), &head)
                .await
                .map_err(Error::from),
        };
        writer.release(created.map(|()| fork)).await
    }

    /// Forgets the history before the latest `keep` steps, and gives the number of steps forgotten.
    ///
    /// The state, the position and all work stored for it stay, so a few more steps may too.
    pub async fn prune(&self, keep: u64) -> Result<u64> {
        let (claim, head) = self.claim(ClaimMode::Refuse).await?;
        let pruned = match head {
            Some(head) => {
                self.rewrite_from(&**claim.writer(), head.step.saturating_sub(keep), head).await
            }
            None => Err(self.unknown()),
        };
        claim.release(pruned).await
    }

    /// Appends a base at `cut` and a copy of the log after it, and lets go of the old log in that write.
    async fn rewrite_from(&self, writer: &dyn Writer, mut cut: u64, head: Head) -> Result<u64> {
        let first = self.base_at(head.start).await?.0;
        let (live, next) = loop {
            if cut <= first {
                return Ok(0);
            }
            let (live, next) = self.replay_to(cut, &head).await?;
            if live.progress.fits_in_base() {
                break (live, next);
            }
            cut = live.progress.arrival.min(cut - 1);
        };
        let base = live.base(None)?;
        Live::<G>::check_base(&base)?;
        let mut log: Records = [base].into_iter().collect();
        let mut latest_base = head.end;
        for bytes in self.read(next..head.end).await?.iter() {
            match Record::read(bytes)? {
                Record::Base(base) if base.step == cut => {}
                Record::Base(mut base) => {
                    base.previous =
                        Some(std::mem::replace(&mut latest_base, head.end + log.len() as u64));
                    log.push(&Record::Base(base).to_bytes());
                }
                _ => log.push(bytes),
            }
        }
        let head =
            Head { start: head.end, base: latest_base, end: head.end + log.len() as u64, ..head };
        writer.append(&log, &head).await?;
        Ok(cut - first)
    }

    async fn live_at(&self, step: u64) -> Result<Live<G>> {
        read_log(&*self.runner.store, &self.id, |info| async move {
            Self::check_graph(&info.head)?;
            Ok(self.replay_to(step, &info.head).await?.0)
        })
        .await
    }

    /// The thread just after `step`, and the number of the record that follows.
    async fn replay_to(&self, step: u64, head: &Head) -> Result<(Live<G>, u64)> {
        let stretch = self.stretch_with(step, head).await?;
        let (live, used) = Live::<G>::replay(self.read(stretch.clone()).await?.iter(), Some(step))?;
        if step == 0 || live.progress.step != step {
            return Err(Error::UnknownStep(step));
        }
        Ok((live, stretch.start + used as u64))
    }

    /// The records from the last base at or before `step`, or else the oldest, up to the next base.
    pub(super) async fn stretch_with(&self, step: u64, head: &Head) -> Result<Range<u64>> {
        let mut stretch = head.base..head.end;
        while stretch.start > head.start {
            match self.base_at(stretch.start).await? {
                (base_step, Some(previous)) if base_step > step && previous < stretch.start => {
                    stretch = previous..stretch.start
                }
                _ => break,
            }
        }
        Ok(stretch)
    }

    /// A base's step, and the number of the base before it.
    async fn base_at(&self, number: u64) -> Result<(u64, Option<u64>)> {
        match Record::read(self.read(number..number + 1).await?.get(0).unwrap_or_default())? {
            Record::Base(base) => Ok((base.step, base.previous)),
            _ => Err(Error::damaged("a base is missing")),
        }
    }
}
