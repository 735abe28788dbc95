//! Gets a request to the store: directly, or through the process that holds it.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use graph_runtime::{MemoryStore, Store};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::signals::Signals;
use crate::{
    failure::{Code, Outcome},
    holder::{Guest, Holder},
    ops::{Change, Events, Host, Order, Request},
    program::Program,
    scheduler::{Background, Scheduler},
    store::Location,
    terminal,
};

/// How long a store may be held by a process that does not answer, before that is an error.
const PATIENCE: Duration = Duration::from_secs(6);
/// How long the end of a command waits for guests before it says so.
const SILENT_WAIT: Duration = Duration::from_millis(500);

/// Who carried out the latest request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Here,
    Server,
    OtherCommand,
    /// This process stored the change, and a worker runs the thread.
    Workers,
}

pub(super) struct Client {
    programs: Vec<Arc<Program>>,
    graph: &'static str,
    pub(super) location: Location,
    /// What runs the threads, if not the process that has the store open.
    pub(super) workers: Option<Arc<dyn Scheduler>>,
    host: Option<Arc<Host>>,
    holder: Option<Holder>,
    pub(super) route: Route,
    /// Set by the commands that catch them.
    pub(super) signals: Option<Signals>,
}

impl Client {
    pub(super) fn new(
        programs: Vec<Arc<Program>>,
        graph: &'static str,
        location: Location,
        workers: Option<Arc<dyn Scheduler>>,
    ) -> Self {
        Self {
            programs,
            graph,
            location,
            workers,
            host: None,
            holder: None,
            route: Route::Here,
            signals: None,
        }
    }

    /// For requests that report nothing on the way.
    pub(super) async fn ask<T: DeserializeOwned>(&mut self, request: Request) -> Outcome<T> {
        let (unread, _) = tokio::sync::mpsc::channel(1);
        self.call(&request, &unread).await
    }

    pub(super) async fn call<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        events: &Events,
    ) -> Outcome<T> {
        let reply = self.deliver(request, events).await?;
        serde_json::from_value(reply).map_err(|error| Code::Internal.because(error))
    }

    async fn deliver(&mut self, request: &Request, events: &Events) -> Outcome<Value> {
        let is_read = matches!(
            request,
            Request::Threads { .. }
                | Request::Options { .. }
                | Request::Show { .. }
                | Request::History { .. }
        );
        let (mut started, mut held_by) = (Instant::now(), None);
        loop {
            if let Some(host) = &self.host {
                self.route = if host.has_workers() { Route::Workers } else { Route::Here };
                let service = host.service(self.graph).expect("the host has every program");
                return service.call(request.clone(), Some(events)).await;
            }
            let may_retry = |code| code == Code::Unavailable && started.elapsed() < PATIENCE;
            if let Some(folder) = self.location.exclusive_folder()
                && let Some(guest) = Guest::connect(folder, self.graph).await
            {
                self.route = if guest.is_server { Route::Server } else { Route::OtherCommand };
                match guest.call(request, events).await {
                    Err(failure) if is_read && may_retry(failure.code) => continue,
                    reply => return reply,
                }
            }
            match self.open_for(request).await {
                Ok(()) => {}
                // The error names the holder. Each new one gets its own time to answer.
                Err(failure)
                    if failure.code == Code::Unavailable
                        && held_by.as_ref() != Some(&failure.error) =>
                {
                    (started, held_by) = (Instant::now(), Some(failure.error));
                }
                Err(failure) if may_retry(failure.code) => {}
                Err(failure) => return Err(failure),
            }
        }
    }

    async fn open_for(&mut self, request: &Request) -> Outcome<()> {
        let (creates, is_long) = match request {
            Request::Change(Order { change: Change::Invoke(_), .. }) | Request::Import { .. } => {
                (true, true)
            }
            Request::Change(order) => (false, order.change.runs()),
            // A run follows the request for its options.
            Request::Export { .. } | Request::Options { .. } => (false, true),
            _ => (false, false),
        };
        if creates || !self.location.is_absent() {
            let background = self.workers.clone().map(|scheduler| Background {
                scheduler,
                options: HashMap::new(),
                notifier: None,
                shares_store: true,
            });
            return self.open(background, is_long).await.map(drop);
        }
        // Looking into a store that is not there leaves no folder behind.
        let absent = format!("there is no store at {}", self.location);
        match request {
            Request::Threads { .. } => terminal::note(absent),
            Request::Export { .. } => return Err(Code::NotFound.because(absent)),
            _ => {
                return Err(Code::NotFound
                    .because(format_args!("there is no thread to be found: {absent}")));
            }
        }
        let empty: Arc<dyn Store> = Arc::new(MemoryStore::new());
        self.host = Some(Host::new(&self.programs, &empty, None));
        Ok(())
    }

    /// Opens the store in this process. With `share`, other commands can work through it.
    pub(super) async fn open(
        &mut self,
        background: Option<Background>,
        share: bool,
    ) -> Outcome<Arc<Host>> {
        let host = Host::new(&self.programs, &self.location.open().await?, background);
        if let Some(folder) = self.location.exclusive_folder().filter(|_| share) {
            self.holder = Holder::start(folder, &host).await;
        }
        Ok(Arc::clone(self.host.insert(host)))
    }

    /// Lets the store go, once other commands' nodes have finished. A signal ends the wait.
    pub(super) async fn close(self) {
        let Some(host) = &self.host else { return };
        let explain = async {
            tokio::time::sleep(SILENT_WAIT).await;
            terminal::note("waiting for another command's node to finish in this process");
            std::future::pending().await
        };
        let interrupted = async {
            match &self.signals {
                Some(signals) => drop(signals.received().await),
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = Holder::close(self.holder, host) => {}
            () = explain => {}
            () = interrupted => {}
        }
    }
}
