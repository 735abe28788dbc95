//! Carries out requests for one graph.

use std::sync::{Arc, Weak};

use graph_runtime::{
    Status, Store,
    store::{Filter, ThreadInfo},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Events, History, Host, Page, Preview, Request, Row, ThreadView, Threads, hub::Hub,
    locks::Locks, new_thread_id, preface::Prefaced,
};
use crate::{
    failure::{Failure, Outcome},
    options::Options,
    program::Program,
    to_json,
};

pub(crate) struct Service {
    pub(crate) program: Arc<Program>,
    pub(crate) threads: Box<dyn Threads>,
    pub(super) store: Arc<Prefaced>,
    host: Weak<Host>,
    pub(super) hub: Hub,
    pub(super) locks: Locks,
    /// Held from before a change is stored until the scheduler has heard of it.
    pub(super) handovers: Locks,
}

/// What is kept in the store's shared memory, beside the threads.
#[derive(Clone, Copy)]
pub(crate) enum Note<'a> {
    /// By thread: its options.
    Options,
    /// By thread: that triggers have yet to see where its run stops.
    Unsettled,
    /// By thread: how many turns it has taken towards a goal.
    Goal,
    /// By the time of a tick of the trigger with this name: the latest thread that it started.
    Ticks(&'a str),
}

impl Service {
    pub(super) fn new(program: Arc<Program>, store: Arc<dyn Store>, host: Weak<Host>) -> Self {
        let store = Arc::new(Prefaced::new(store));
        let threads = (program.bind)(Arc::<Prefaced>::clone(&store));
        let (locks, handovers) = Default::default();
        Self { program, threads, store, host, hub: Hub::new(), locks, handovers }
    }

    pub(crate) fn host(&self) -> Outcome<Arc<Host>> {
        self.host.upgrade().ok_or_else(Failure::stopping)
    }

    pub(crate) async fn call(
        self: &Arc<Self>,
        request: Request,
        events: Option<&Events>,
    ) -> Outcome<Value> {
        Ok(match request {
            Request::Threads { status, after, limit, preview } => {
                to_json(self.list(status, after.as_deref(), limit, preview).await?)
            }
            Request::Show { thread, step: None } => to_json(self.show(&thread).await?),
            Request::Show { thread, step } => to_json(self.threads.snapshot(&thread, step).await?),
            Request::Options { thread } => to_json(self.options_of(&thread).await?),
            Request::History { thread, after } => {
                to_json(History { steps: self.threads.history(&thread, after).await?, thread })
            }
            Request::Follow { thread, after } => {
                to_json(self.follow(&thread, after, events).await?)
            }
            Request::Change(order) => to_json(self.change(order, events).await?),
            Request::Fork { thread, step, id } => {
                to_json(self.fork(&thread, step, &id.unwrap_or_else(new_thread_id)).await?)
            }
            Request::Prune { thread, keep } => {
                let _locked = self.locks.lock(&thread).await;
                json!({ "thread": thread, "pruned": self.threads.prune(&thread, keep).await? })
            }
            Request::Delete { thread } => {
                self.delete(&thread).await?;
                json!({ "thread": thread, "deleted": true })
            }
            Request::Export { file } => to_json(self.export(&file).await?),
            Request::Import { file, with_options } => {
                to_json(self.import(&file, with_options).await?)
            }
        })
    }

    /// What the store knows of a thread, of any graph, without reading its records.
    pub(crate) async fn head(&self, thread: &str) -> Outcome<Option<ThreadInfo>> {
        Ok(self.store.head(thread).await?)
    }

    pub(crate) async fn known_head(&self, thread: &str) -> Outcome<ThreadInfo> {
        self.head(thread).await?.ok_or_else(|| Failure::unknown_thread(thread))
    }

    pub(crate) async fn show(&self, thread: &str) -> Outcome<ThreadView> {
        let before = self.known_head(thread).await?;
        let view = self.threads.snapshot(thread, None).await?;
        // A run that starts or ends during the read must not make the thread look interrupted.
        let active = view.status == Status::Running
            && (before.active || self.known_head(thread).await?.active);
        Ok(ThreadView { active, ..view })
    }

    /// A note can outlive its thread, if a library call deleted that.
    pub(super) async fn options_of(&self, thread: &str) -> Outcome<Option<Options>> {
        match self.head(thread).await? {
            Some(_) => self.note(Note::Options, thread).await,
            None => Ok(None),
        }
    }

    async fn list(
        &self,
        status: Option<Status>,
        after: Option<&str>,
        limit: usize,
        preview: bool,
    ) -> Outcome<Page> {
        let filter = status.map_or(Filter::All, Filter::Status);
        let found = self.threads.page(filter, after, limit.saturating_add(1)).await?;
        let has_more = found.len() > limit;
        let mut threads: Vec<Row> = found.into_iter().take(limit).map(Row::from).collect();
        for row in threads.iter_mut().filter(|_| preview) {
            row.preview = Some(match self.threads.snapshot(&row.thread, None).await {
                Ok(view) => Preview {
                    title: self.program.title(&view.state),
                    at_pause: view.at_pause,
                    questions: view.questions.len(),
                    error: view.error,
                },
                // One thread that cannot be read must not hide the others.
                Err(failure) => Preview { error: Some(failure.error), ..Preview::default() },
            });
        }
        let next_after = threads.last().filter(|_| has_more).map(|row| row.thread.clone());
        Ok(Page { threads, next_after })
    }

    async fn fork(&self, thread: &str, step: Option<u64>, id: &str) -> Outcome<ThreadView> {
        let step = step.unwrap_or(self.known_head(thread).await?.head.step);
        let _locked = self.locks.lock(id).await;
        if self.head(id).await?.is_some() {
            return Err(graph_runtime::Error::ThreadExists(id.to_owned()).into());
        }
        // The options come first, so that the fork is never without them.
        self.set_note(Note::Options, id, self.options_of(thread).await?).await?;
        if let Err(failure) = self.threads.fork(thread, step, id).await {
            self.forget(Note::Options, id).await?;
            return Err(failure);
        }
        self.hub.touch(id);
        let view = self.show(id).await?;
        if let Some(background) = &self.host()?.background
            && view.deadline.is_some()
        {
            background.scheduler.announce(self, id).await?;
        }
        Ok(view)
    }

    async fn delete(&self, thread: &str) -> Outcome<()> {
        self.known_head(thread).await?;
        self.threads.delete(thread).await?;
        self.hub.touch(thread);
        let _locked = self.locks.lock(thread).await;
        if self.head(thread).await?.is_none() {
            for note in [Note::Options, Note::Unsettled, Note::Goal] {
                self.forget(note, thread).await?;
            }
        }
        Ok(())
    }

    fn namespace(&self, note: Note<'_>) -> String {
        // A thread's id is unique in its store, and a note by id outlasts a graph's renaming.
        match note {
            Note::Options => "graph-console/options".into(),
            Note::Goal => "graph-console/goal".into(),
            Note::Unsettled => "graph-console/unsettled".into(),
            Note::Ticks(trigger) => format!("graph-console/ticks/{}/{trigger}", self.program.name),
        }
    }

    pub(crate) async fn note<T: DeserializeOwned>(
        &self,
        note: Note<'_>,
        key: &str,
    ) -> Outcome<Option<T>> {
        Ok(self.threads.memory().get(&self.namespace(note), key).await?)
    }

    pub(crate) async fn notes<T: DeserializeOwned>(
        &self,
        note: Note<'_>,
    ) -> Outcome<Vec<(String, T)>> {
        Ok(self.threads.memory().list(&self.namespace(note)).await?)
    }

    pub(crate) async fn set_note(
        &self,
        note: Note<'_>,
        key: &str,
        value: Option<impl Serialize>,
    ) -> Outcome<()> {
        let (memory, namespace) = (self.threads.memory(), self.namespace(note));
        match value {
            Some(value) => Ok(memory.put(&namespace, key, value).await?),
            None => Ok(memory.delete(&namespace, key).await?),
        }
    }

    pub(crate) async fn forget(&self, note: Note<'_>, key: &str) -> Outcome<()> {
        self.set_note(note, key, None::<()>).await
    }

    /// The threads of this graph that triggers have yet to see.
    pub(crate) async fn unsettled(&self) -> Outcome<Vec<String>> {
        let notes = self.notes::<String>(Note::Unsettled).await?;
        let ours = notes.into_iter().filter(|(_, graph)| self.program.shape.goes_by(graph));
        Ok(ours.map(|(thread, _)| thread).collect())
    }
}
