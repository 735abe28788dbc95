//! Tells those who watch what this process does to threads. It never makes a run wait.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::{Notify, broadcast, mpsc};

use super::Event;
use crate::lock;

/// How far a watcher may fall behind. Past it, it misses activity, but never a stored step.
const BACKLOG: usize = 4096;

type Watcher = (mpsc::Sender<Event>, Arc<Notify>);

pub(super) struct Hub {
    watchers: Mutex<HashMap<String, Vec<Watcher>>>,
    changed: broadcast::Sender<Arc<str>>,
}

/// The news of one thread.
pub(super) struct Subscription<'a> {
    hub: &'a Hub,
    thread: &'a str,
    pub(super) events: mpsc::Receiver<Event>,
    pub(super) changed: Arc<Notify>,
}

impl Hub {
    pub(super) fn new() -> Self {
        Self { watchers: Mutex::default(), changed: broadcast::Sender::new(BACKLOG) }
    }

    pub(super) fn subscribe<'a>(&'a self, thread: &'a str) -> Subscription<'a> {
        let ((sender, events), changed) = (mpsc::channel(BACKLOG), Arc::new(Notify::new()));
        let watcher = (sender, Arc::clone(&changed));
        lock(&self.watchers).entry(thread.to_owned()).or_default().push(watcher);
        Subscription { hub: self, thread, events, changed }
    }

    /// The id of each thread that changes from now on.
    pub(super) fn subscribe_to_all(&self) -> broadcast::Receiver<Arc<str>> {
        self.changed.subscribe()
    }

    pub(super) fn publish(&self, thread: &str, event: &Event) {
        for (events, _) in lock(&self.watchers).get(thread).into_iter().flatten() {
            let _ = events.try_send(event.clone());
        }
    }

    /// Says that what the store holds of the thread may have changed.
    pub(super) fn touch(&self, thread: &str) {
        for (_, changed) in lock(&self.watchers).get(thread).into_iter().flatten() {
            changed.notify_one();
        }
        let _ = self.changed.send(thread.into());
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut all = lock(&self.hub.watchers);
        let Some(watchers) = all.get_mut(self.thread) else { return };
        watchers.retain(|(_, changed)| !Arc::ptr_eq(changed, &self.changed));
        if watchers.is_empty() {
            all.remove(self.thread);
        }
    }
}
