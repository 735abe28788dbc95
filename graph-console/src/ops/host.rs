//! An open store, and the graphs that this process operates on it.

use std::sync::Arc;

use graph_runtime::Store;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::Service;
use crate::{program::Program, scheduler::Background};

pub(crate) struct Host {
    /// The program's own graph comes first.
    pub(crate) services: Vec<Arc<Service>>,
    /// Present in a server. Without it, a run happens inside the operation that starts it.
    pub(crate) background: Option<Background>,
    /// Once cancelled, no further node starts.
    pub(crate) stop: CancellationToken,
    /// What has to end before the process does.
    pub(crate) tasks: TaskTracker,
}

impl Host {
    pub(crate) fn new(
        programs: &[Arc<Program>],
        store: &Arc<dyn Store>,
        background: Option<Background>,
    ) -> Arc<Self> {
        Arc::new_cyclic(|host| {
            let service =
                |program| Service::new(Arc::clone(program), Arc::clone(store), host.clone());
            Self {
                services: programs.iter().map(service).map(Arc::new).collect(),
                background,
                stop: CancellationToken::new(),
                tasks: TaskTracker::new(),
            }
        })
    }

    /// The service of the graph whose enum has this name.
    pub(crate) fn service(&self, graph: &str) -> Option<&Arc<Service>> {
        self.services.iter().find(|service| service.program.shape.name == graph)
    }

    /// Whether threads run in other processes.
    pub(crate) fn has_workers(&self) -> bool {
        self.background.as_ref().is_some_and(|background| background.scheduler.is_remote())
    }

    /// Lets the nodes that are at work finish, and starts no more.
    pub(crate) async fn drain(&self) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}
