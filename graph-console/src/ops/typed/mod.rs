//! The one place that knows a graph's types. It turns JSON into runtime calls, and back.

mod hooks;
mod present;

use std::{
    fs::File,
    io::{BufReader, BufWriter},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use futures::{StreamExt, stream::BoxStream};
use graph_runtime::{
    Error, Event, Graph, Memory, Run, Runner, Snapshot, Status, Store, Thread, Transferred,
    store::{Filter, ThreadInfo},
};
pub(crate) use hooks::Hooks;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::{ActivityView, Change, StepView, ThreadView};
use crate::{
    failure::{Code, Failure, Outcome},
    lock,
    options::Options,
};

/// How many sets of services, each for other options, are kept for later runs.
const KEPT_SERVICES: usize = 8;

/// How a change is carried out.
#[derive(Clone)]
pub(crate) struct Manner {
    pub(super) step: Option<u64>,
    /// What to build the services from, if the change needs any.
    pub(super) options: Option<Options>,
    /// Whether to store the change, and run nothing after it.
    pub(super) defer: bool,
    /// Ends the run before its next node.
    pub(super) stop: CancellationToken,
}

pub(crate) enum Report {
    Accepted,
    Activity(ActivityView),
    /// The last report. A failed node ends in this too: that is the thread's news, and no refusal.
    Stopped(Box<ThreadView>),
}

pub(crate) type Reports<'a> = BoxStream<'a, Outcome<Report>>;

/// A graph's threads in one store.
#[async_trait]
pub(crate) trait Threads: Send + Sync {
    /// Builds the services for these options, unless they are at hand.
    async fn prepare(&self, options: &Options) -> Outcome<()>;
    async fn snapshot(&self, id: &str, step: Option<u64>) -> Outcome<ThreadView>;
    async fn history(&self, id: &str, after: u64) -> Outcome<Vec<StepView>>;
    async fn page(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> Outcome<Vec<ThreadInfo>>;
    async fn change<'a>(&'a self, id: &str, change: Change, manner: Manner)
    -> Outcome<Reports<'a>>;
    async fn fork(&self, id: &str, step: u64, new_id: &str) -> Outcome<()>;
    async fn prune(&self, id: &str, keep: u64) -> Outcome<u64>;
    async fn delete(&self, id: &str) -> Outcome<()>;
    async fn export(&self, file: &File) -> Outcome<Transferred>;
    async fn import(&self, file: &File) -> Outcome<Transferred>;
    fn memory(&self) -> Memory;
}

type Services<G> = Arc<OnceCell<Arc<<G as Graph>::Deps>>>;

pub(crate) struct Typed<G: Graph> {
    hooks: Arc<Hooks<G>>,
    runner: Runner<G>,
    /// The latest used come last.
    services: Mutex<Vec<(Options, Services<G>)>>,
}

impl<G: Graph> Typed<G> {
    pub(crate) fn new(hooks: Arc<Hooks<G>>, store: Arc<dyn Store>) -> Self {
        Self { hooks, runner: Runner::without_deps(store), services: Mutex::default() }
    }

    async fn services(&self, options: &Options) -> Outcome<Arc<G::Deps>> {
        let cell = {
            let mut kept = lock(&self.services);
            let found = kept.iter().position(|(kept, _)| kept == options);
            let cell = found.map(|index| kept.remove(index).1).unwrap_or_default();
            if kept.len() == KEPT_SERVICES {
                kept.remove(0);
            }
            kept.push((options.clone(), Arc::clone(&cell)));
            cell
        };
        let built =
            cell.get_or_try_init(async || (self.hooks.services)(options)?.await.map(Arc::new));
        built.await.cloned().map_err(|error| Code::Invalid.because(error))
    }

    async fn run(&self, thread: &Thread<G>, change: Change, step: Option<u64>) -> Outcome<Run<G>> {
        Ok(match change {
            Change::Invoke(input) => thread.invoke(input.decode()?),
            Change::Resume(update) => thread.resume_with(update.decode()?),
            Change::Edit(update) => thread.update(update.decode()?),
            Change::Recover => thread.recover(),
            Change::RestartStep => thread.restart_step(),
            Change::Cancel => thread.cancel(),
            Change::Approve(edits) => {
                let seen = at_pause(thread, step).await?;
                thread.at_step(seen.step).resume_with(self.hooks.verdict(seen, &edits, None)?)
            }
            Change::Reject { edits, feedback } => {
                let seen = at_pause(thread, step).await?;
                thread.at_step(seen.step).resume_with(self.hooks.verdict(
                    seen,
                    &edits,
                    Some(&feedback),
                )?)
            }
            Change::Answer { question, answer } => {
                thread.answer(&question_id(&thread.snapshot().await?, question.as_deref())?, answer)
            }
        })
    }

    async fn report(&self, id: &str, event: Result<Event<G>, Error>) -> Outcome<Option<Report>> {
        let stopped = match event {
            Ok(Event::Accepted { .. }) => return Ok(Some(Report::Accepted)),
            Ok(Event::Paused(end) | Event::Finished(end)) => end,
            Ok(event) => return Ok(present::activity(&self.hooks, event).map(Report::Activity)),
            Err(error) => return Err(error.into()),
        };
        Ok(Some(Report::Stopped(Box::new(present::thread(&self.hooks, id, &stopped)?))))
    }
}

async fn at_pause<G: Graph>(thread: &Thread<G>, step: Option<u64>) -> Outcome<Snapshot<G>> {
    let seen = thread.snapshot().await?;
    match step {
        Some(step) if step != seen.step => Err(Failure::stale(step, seen.step)),
        _ if seen.at_pause => Ok(seen),
        _ => Err(Failure::not_at_pause(seen.status)),
    }
}

fn question_id<G: Graph>(seen: &Snapshot<G>, name: Option<&str>) -> Outcome<String> {
    let named = seen
        .questions
        .iter()
        .filter(|open| name.is_none_or(|name| name == open.id || name == open.key));
    match (&named.collect::<Vec<_>>()[..], name) {
        ([question], _) => Ok(question.id.clone()),
        ([], Some(name)) => Err(Failure::question_not_open(name)),
        ([], None) if seen.at_pause => {
            Err(Code::Conflict.because("the thread asks nothing; `approve` or `reject` it"))
        }
        ([], None) => {
            Err(Code::Conflict
                .because(format_args!("the thread is {}, and asks nothing", seen.status)))
        }
        (several, _) => Err(Code::Invalid
            .because(format_args!("{} questions are open; name one by its id", several.len()))
            .in_field("question")),
    }
}

/// Whether the error is one that a thread stores as its failure.
fn is_stored(error: &Error, accepted: bool) -> bool {
    match error {
        Error::Node { .. } | Error::Edge { .. } | Error::Limit { .. } | Error::Conflict { .. } => {
            true
        }
        // Before that, these are about the caller's own update.
        Error::Merge(_) | Error::Unstorable(_) => accepted,
        _ => false,
    }
}

#[async_trait]
impl<G: Graph> Threads for Typed<G> {
    async fn prepare(&self, options: &Options) -> Outcome<()> {
        self.services(options).await.map(drop)
    }

    async fn snapshot(&self, id: &str, step: Option<u64>) -> Outcome<ThreadView> {
        let thread = self.runner.thread(id);
        let snapshot = match step {
            Some(step) => thread.snapshot_at(step).await?,
            None => thread.snapshot().await?,
        };
        present::thread(&self.hooks, id, &snapshot)
    }

    async fn history(&self, id: &str, after: u64) -> Outcome<Vec<StepView>> {
        self.runner.thread(id).history_after(after).await?.into_iter().map(present::step).collect()
    }

    async fn page(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> Outcome<Vec<ThreadInfo>> {
        Ok(self.runner.page(filter, after, limit).await?)
    }

    async fn change<'a>(
        &'a self,
        id: &str,
        change: Change,
        manner: Manner,
    ) -> Outcome<Reports<'a>> {
        let Manner { step, options, defer, stop } = manner;
        let mut thread = self.runner.thread(id);
        if let Some(step) = step {
            thread = thread.at_step(step);
        }
        if let Some(options) = options {
            thread = thread.with_shared_deps(self.services(&options).await?);
        }
        let run = self.run(&thread, change, step).await?.stop_when(move || stop.is_cancelled());
        let events = if defer { run.defer() } else { run }.stream();
        let mut accepted = false;
        let reports = events.filter_map(move |mut event| {
            accepted |= matches!(event, Ok(Event::Accepted { .. }));
            let (thread, accepted) = (thread.clone(), accepted);
            async move {
                if event.as_ref().is_err_and(|error| is_stored(error, accepted))
                    && let Ok(failed) = thread.snapshot().await
                    && failed.status == Status::Failed
                {
                    event = Ok(Event::Paused(failed));
                }
                self.report(thread.id(), event).await.transpose()
            }
        });
        Ok(reports.boxed())
    }

    async fn fork(&self, id: &str, step: u64, new_id: &str) -> Outcome<()> {
        Ok(self.runner.thread(id).fork(step, new_id).await.map(drop)?)
    }

    async fn prune(&self, id: &str, keep: u64) -> Outcome<u64> {
        Ok(self.runner.thread(id).prune(keep).await?)
    }

    async fn delete(&self, id: &str) -> Outcome<()> {
        Ok(self.runner.thread(id).delete().await?)
    }

    async fn export(&self, file: &File) -> Outcome<Transferred> {
        Ok(self.runner.export(BufWriter::new(file)).await?)
    }

    async fn import(&self, file: &File) -> Outcome<Transferred> {
        Ok(self.runner.import(BufReader::new(file)).await?)
    }

    fn memory(&self) -> Memory {
        self.runner.memory()
    }
}
