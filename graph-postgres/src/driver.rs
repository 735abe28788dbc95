//! The thread on which a store talks to its database.
//!
//! On the caller's runtime, a node that blocks would let claims expire, and a runtime that shuts
//! down would leave them held.

use std::{io, thread::JoinHandle};

use graph_runtime::store::{StoreError, StoreResult};
use tokio::{runtime, sync::oneshot};

/// Dropping it waits for the thread, so no task on that thread may own it.
pub(crate) struct Driver {
    runtime: runtime::Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Driver {
    /// Runs `chore` until the driver is dropped, and then `farewell`.
    pub(crate) fn start(
        chore: impl Future + Send + 'static,
        farewell: impl Future + Send + 'static,
    ) -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let (handle, (stop, stopped)) = (runtime.handle().clone(), oneshot::channel());
        let thread = std::thread::Builder::new().name("graph-postgres".into()).spawn(|| {
            runtime.block_on(async {
                tokio::select! { _ = chore => {}, _ = stopped => {} }
                farewell.await;
            });
            runtime.shutdown_background();
        })?;
        Ok(Self { runtime: handle, running: Some((stop, thread)) })
    }

    pub(crate) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(work);
    }

    /// Runs `work` to its end, even if this future is dropped.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = StoreResult<T>> + Send + 'static,
    ) -> StoreResult<T> {
        self.runtime.spawn(work).await.map_err(|panic| StoreError::Backend(panic.into()))?
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
