//! Running a block: a spawned task per branch or item and node, then one merge in order.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    task::Poll,
};

use futures_core::future::BoxFuture;
use tokio::task::{JoinError, JoinSet};
use tracing::Instrument;

use super::{
    Engine,
    attempt::{Outcome, policy_of},
    task::{joined, perform_owned},
};
use crate::{
    Error, Graph, State, Update, clock, codec,
    context::Letter,
    error::{Result, task_name},
    events::Activity,
    graph::{Block, Output},
    progress::{Plan, Private, decode_update},
    record::{Bytes, Cause, Record, Staged},
};

/// The items in one stage at once, unless its `#[concurrency]` says otherwise.
const DEFAULT_CONCURRENCY: usize = 64;

/// A task's index, and what one of its nodes came to, with any update encoded.
type Finished = (usize, Outcome<Output<Vec<u8>>>);

/// The tasks of a block during one run.
struct Crew<G: Graph> {
    block: &'static Block,
    /// One per stage, or one for all branches.
    queues: Vec<Queue>,
    running: JoinSet<Finished>,
    privates: BTreeMap<usize, Private<G::State>>,
    timer: Option<(u64, BoxFuture<'static, ()>)>,
    /// The failure of the earliest task, so that the error does not depend on timing.
    failure: Option<(usize, Error)>,
    /// To report once stored.
    finished: Vec<(G, Option<usize>, Activity<Vec<u8>>)>,
}

struct Queue {
    tasks: VecDeque<usize>,
    room: usize,
}

enum News {
    Finished(Result<Finished, JoinError>),
    Letter(Option<Letter>),
    Deadline,
}

impl<G: Graph> Crew<G> {
    fn node(&self, task: usize, stage: usize) -> Result<G> {
        let lane = self.block.lanes[if self.block.per_item { 0 } else { task }];
        lane.get(stage)
            .map(|&node| G::NODES[node])
            .ok_or_else(|| Error::damaged("a task is past its last node"))
    }

    fn item(&self, task: usize) -> Option<usize> {
        self.block.per_item.then_some(task)
    }

    fn queue(&mut self, stage: usize) -> &mut Queue {
        let last = self.queues.len() - 1;
        &mut self.queues[stage.min(last)]
    }

    fn note_failure(&mut self, task: usize, error: Error) {
        if self.failure.as_ref().is_none_or(|(earliest, _)| task < *earliest) {
            self.failure = Some((task, error));
        }
    }
}

impl<G: Graph> Engine<'_, G> {
    pub(super) async fn run_block(&mut self, block: &'static Block) -> Result<()> {
        let first = G::NODES[block.lanes[0][0]];
        let mut crew = match self.crew(block) {
            Ok(crew) => crew,
            Err(error) => return self.fail(None, Some(first), error).await,
        };
        self.work_through(&mut crew).await?;
        if self.has_stopped() {
            return Ok(());
        }
        std::mem::take(&mut crew.privates)
            .into_values()
            .for_each(|copy| self.live.copies.take_back(copy));
        if let Some((_, error)) = crew.failure {
            return Err(error);
        } else if !self.live.progress.work.is_done() {
            return Ok(());
        } else if let Err(error) = self.join(&crew) {
            return self.fail(None, Some(first), error).await;
        }
        self.update_bytes.clear();
        self.leave(Cause::Block, Some(first), None).await
    }

    fn crew(&self, block: &'static Block) -> Result<Crew<G>> {
        let queue = |room| Queue { tasks: VecDeque::new(), room };
        let stage_queue = |&stage: &usize| {
            let node = G::NODES[stage];
            let policy = policy_of(node, &self.live.copies.state, self.deps())
                .map_err(|error| Error::Node { node: node.name(), item: None, error })?;
            Ok(queue(policy.concurrency.unwrap_or(DEFAULT_CONCURRENCY).max(1)))
        };
        let queues = match block.per_item {
            true => block.lanes[0].iter().map(stage_queue).collect::<Result<_>>()?,
            false => vec![queue(usize::MAX)],
        };
        let (running, privates) = (JoinSet::new(), BTreeMap::new());
        Ok(Crew {
            block,
            queues,
            running,
            privates,
            timer: None,
            failure: None,
            finished: Vec::new(),
        })
    }

    /// Runs every task that can run, until each is done, waiting or failed.
    async fn work_through(&mut self, crew: &mut Crew<G>) -> Result<()> {
        // A refused answer must change nothing, so other work starts only once it is stored.
        let mut others: Vec<_> = self.live.progress.work.ready().collect();
        if let Some(offer) = &self.offer {
            others.retain(|&task| task != offer.task);
            self.enqueue(crew, offer.task);
        }
        loop {
            if self.offer.is_none() {
                others.drain(..).for_each(|task| self.enqueue(crew, task));
                self.wake_due(crew)?;
            }
            self.launch(crew)?;
            if crew.running.is_empty() {
                return self.commit().await;
            }
            let mut news = Some(self.next_news(crew).await);
            while let Some(next) = news {
                match next {
                    News::Finished(finished) => {
                        let (task, outcome) = joined(finished)?;
                        self.take_outcome(crew, task, outcome)?;
                    }
                    News::Letter(letter) => self.open(letter)?,
                    News::Deadline => crew.timer = None,
                }
                news = crew.running.try_join_next().map(News::Finished);
            }
            // Nothing is launched until this is stored, so a crash repeats only unfinished work.
            self.commit().await?;
            for (node, item, activity) in crew.finished.drain(..) {
                let decoded =
                    || activity.map(|update| decode_update::<G>(&update).unwrap_or_default());
                self.link.report(node.index(), item, decoded).await;
            }
            if self.has_stopped() {
                return Ok(());
            }
        }
    }

    fn enqueue(&self, crew: &mut Crew<G>, task: usize) {
        crew.queue(self.live.progress.work.tasks()[task].stage).tasks.push_back(task);
    }

    fn wake_due(&mut self, crew: &mut Crew<G>) -> Result<()> {
        let work = &self.live.progress.work;
        if work.next_deadline().is_some() {
            let now = clock::now_ms();
            if work.due(now).map(|task| self.enqueue(crew, task)).count() > 0 {
                self.record(&Record::Wake { at: now, retry: false })?;
            }
        }
        let deadline = self.live.progress.work.next_deadline();
        if crew.timer.as_ref().map(|(deadline, _)| *deadline) != deadline {
            crew.timer = deadline
                .map(|deadline| (deadline, Box::pin(clock::reach(deadline)) as BoxFuture<'_, ()>));
        }
        Ok(())
    }

    async fn next_news(&mut self, crew: &mut Crew<G>) -> News {
        std::future::poll_fn(|cx| {
            if let Poll::Ready(Some(finished)) = crew.running.poll_join_next(cx) {
                Poll::Ready(News::Finished(finished))
            } else if crew
                .timer
                .as_mut()
                .is_some_and(|(_, timer)| timer.as_mut().poll(cx).is_ready())
            {
                Poll::Ready(News::Deadline)
            } else {
                self.inbox.poll_recv(cx).map(News::Letter)
            }
        })
        .await
    }

    fn launch(&mut self, crew: &mut Crew<G>) -> Result<()> {
        for queue in 0..crew.queues.len() {
            while crew.queues[queue].room > 0
                && let Some(task) = crew.queues[queue].tasks.pop_front()
            {
                let node = crew.node(task, self.live.progress.work.tasks()[task].stage)?;
                match self.state_for(crew, task) {
                    Ok(state) => {
                        crew.queues[queue].room -= 1;
                        crew.running.spawn(self.task(node, task, crew.item(task), state));
                    }
                    Err(error) => {
                        crew.privates.remove(&task);
                        let error = self.record_failure(Some(task), Some(node), error)?;
                        crew.note_failure(task, error);
                    }
                }
            }
        }
        Ok(())
    }

    /// The state at the fork, plus the task's own updates so far.
    fn state_for(&mut self, crew: &mut Crew<G>, task: usize) -> Result<Arc<G::State>> {
        let merged = crew.privates.get(&task).map_or(0, Private::merged);
        let updates = &self.live.progress.work.tasks()[task].updates[merged..];
        let updates = updates
            .iter()
            .map(|(_, update)| decode_update::<G>(update))
            .collect::<Result<Vec<_>>>()?;
        if merged == 0 && updates.iter().all(Update::is_empty) {
            return Ok(Arc::clone(&self.live.copies.state));
        }
        let private = crew.privates.entry(task).or_insert_with(|| self.live.copies.lend());
        updates.into_iter().try_for_each(|update| private.merge(update))?;
        Ok(Arc::clone(&private.state))
    }

    fn task(
        &self,
        node: G,
        task: usize,
        item: Option<usize>,
        state: Arc<G::State>,
    ) -> impl Future<Output = Finished> + use<G> {
        let progress = &self.live.progress;
        let input = match (&progress.work.tasks()[task].item, progress.position.plan()) {
            (Some(passed_on), _) => passed_on.to_vec(),
            (None, Some(Plan::Items(items))) => items.get(task).unwrap_or_default().to_vec(),
            (None, _) => Vec::new(),
        };
        let cx = self.context(self.handles(), node, task, item);
        async move { (task, encode(perform_owned(node, state, cx, input).await, node.name(), item)) }
            .in_current_span()
    }

    fn take_outcome(
        &mut self,
        crew: &mut Crew<G>,
        task: usize,
        outcome: Outcome<Output<Vec<u8>>>,
    ) -> Result<()> {
        self.read_inbox()?;
        self.settle_offer(task, &outcome)?;
        let stage = self.live.progress.work.tasks()[task].stage;
        let node = crew.node(task, stage)?;
        crew.queue(stage).room += 1;
        match outcome {
            Outcome::Produced(output, error) => {
                let goes_on = !crew.block.per_item && stage + 1 < crew.block.lanes[task].len();
                let staged = match &output {
                    Output::Item(item) => Staged::Item(Bytes(item)),
                    Output::Update(update) if goes_on => Staged::Update(Bytes(update)),
                    Output::Update(update) => Staged::Last(Bytes(update)),
                };
                self.record(&Record::Stage {
                    task,
                    node: node.name(),
                    output: staged,
                    error: error.as_deref(),
                })?;
                if self.live.progress.work.is_ready(task) {
                    self.enqueue(crew, task);
                }
                if self.link.is_watched() {
                    let activity = if let Output::Update(update) = output {
                        Activity::Updated(update)
                    } else {
                        Activity::Forwarded
                    };
                    crew.finished.push((node, crew.item(task), activity));
                }
            }
            Outcome::Waiting(waiting) => self.record_wait(task, &waiting)?,
            Outcome::Failed(error) => {
                let error = self.record_failure(Some(task), Some(node), error)?;
                crew.note_failure(task, error);
            }
        }
        Ok(())
    }

    /// Merges every task's updates in order, unless two tasks replace one field.
    fn join(&mut self, crew: &Crew<G>) -> Result<()> {
        let mut replacers: Vec<Option<(usize, usize)>> = vec![None; G::State::FIELDS.len()];
        let name = |(task, stage)| {
            crew.node(task, stage).map(|node| task_name(node.name(), crew.item(task)))
        };
        let mut updates = Vec::with_capacity(self.live.progress.work.tasks().len());
        for (task, stage, update) in self.live.progress.work.updates() {
            let update = decode_update::<G>(update)?;
            for field in update.replaced() {
                if let Some(earlier) =
                    replacers[field].replace((task, stage)).filter(|(earlier, _)| *earlier != task)
                {
                    let field = G::State::FIELDS[field].name;
                    return Err(Error::Conflict {
                        field,
                        first: name(earlier)?,
                        second: name((task, stage))?,
                    });
                }
            }
            updates.push(update);
        }
        updates.into_iter().try_for_each(|update| self.merge(update))
    }
}

/// Encodes a task's update on the task's own core.
fn encode<U: Update>(
    outcome: Outcome<Output<U>>,
    node: &str,
    item: Option<usize>,
) -> Outcome<Output<Vec<u8>>> {
    match outcome {
        Outcome::Produced(Output::Update(mut update), error) => {
            let mut bytes = Vec::with_capacity(64);
            match codec::round_trip_update(&mut update, &mut bytes) {
                Ok(()) => Outcome::Produced(Output::Update(bytes), error),
                Err(reason) => Outcome::Failed(Error::unstorable(
                    format_args!("the update from {}", task_name(node, item)),
                    reason,
                )),
            }
        }
        Outcome::Produced(Output::Item(item), error) => {
            Outcome::Produced(Output::Item(item), error)
        }
        Outcome::Waiting(waiting) => Outcome::Waiting(waiting),
        Outcome::Failed(error) => Outcome::Failed(error),
    }
}
