//! Taking jobs from Temporal.

use std::sync::Arc;

use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::{
    Runtime, Worker, WorkerOptions,
    runtime::{
        PollerBehavior,
        worker_tuner::{FixedSizeSlotSupplier, TunerHolder},
    },
};
use tokio::{runtime::Handle, sync::oneshot};

use super::{
    activity::{Activities, HEARTBEAT},
    connection::Connection,
    workflow::Tend,
};
use crate::{
    failure::{Code, Outcome},
    ops::Host,
    terminal::note,
};

/// Each open poll of a worker that has frozen swallows one task for a while, so there are few.
const POLLS: PollerBehavior = PollerBehavior::SimpleMaximum(2);
const BUILD: &str = concat!(env!("CARGO_PKG_NAME"), "-", env!("CARGO_PKG_VERSION"));
const WORKFLOW_SLOTS: usize = 32;

/// Takes jobs until the host stops. If Temporal refuses for good, this stops the host.
pub(super) async fn start(connection: Connection, host: &Arc<Host>, slots: usize) -> Outcome<()> {
    let (ready, is_ready) = oneshot::channel();
    let owner = Arc::clone(host);
    // A worker cannot move between threads.
    host.tasks.spawn_blocking(move || {
        Handle::current().block_on(async {
            let (_runtime, mut worker) = match build(&connection, &owner, slots) {
                Ok(built) => built,
                Err(error) => return drop(ready.send(Err(connection.address.failure(&error)))),
            };
            let _ = ready.send(Ok(()));
            let (stop, shut_down) = (owner.stop.clone(), worker.shutdown_handle());
            tokio::spawn(async move {
                stop.cancelled().await;
                shut_down();
            });
            if let Err(error) = worker.run().await {
                note(connection.address.failure(&error.into()));
            }
            owner.stop.cancel();
        });
    });
    is_ready.await.map_err(|_| Code::Internal.because("the worker panicked"))?
}

fn build(
    connection: &Connection,
    host: &Arc<Host>,
    slots: usize,
) -> anyhow::Result<(Runtime, Worker)> {
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_SLOTS))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
    let options = WorkerOptions::new(&connection.queue)
        .register_activities(Activities(Arc::clone(host)))
        .register_workflow::<Tend>()?
        .tuner(tuner.build())
        // The default reads the whole executable, to hash it.
        .deployment_options(WorkerDeploymentOptions::from_build_id(BUILD.to_owned()))
        // Without a cache no workflow sticks to a worker, and so none waits for a dead one.
        .max_cached_workflows(0)
        .workflow_task_poller_behavior(POLLS)
        .activity_task_poller_behavior(POLLS)
        .max_heartbeat_throttle_interval(HEARTBEAT)
        .build();
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let worker = Worker::new(&runtime, connection.client.clone(), options)?;
    Ok((runtime, worker))
}
