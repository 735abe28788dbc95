//! This library on each workload, with default settings.

use std::{path::PathBuf, sync::Arc, time::Instant};

use anyhow::{bail, ensure};
use graph_runtime::prelude::*;

use super::SIZE;
use crate::graphs::{FanOut, Growth, Loop, Naps, TEXTS, Uneven, Work};

pub(super) const UNEVEN_ITEMS: usize = 8;

pub(super) async fn run(workload: String, store: String, folder: PathBuf) -> anyhow::Result<f64> {
    let store: Arc<dyn Store> = match store.as_str() {
        "memory" => Arc::new(MemoryStore::new()),
        "disk" => Arc::new(SledStore::open(folder)?),
        #[cfg(feature = "postgres")]
        "postgres" => {
            let store =
                graph_postgres::PostgresStore::connect(std::env::var("BENCH_POSTGRES")?).await?;
            // Fills the pool, as the peer's is filled: logging in is not the work.
            futures::future::try_join_all((0..100).map(|_| store.head("none"))).await?;
            Arc::new(store)
        }
        other => bail!("this build has no store {other:?}"),
    };
    let counted = |state: &Work| state.count == state.size;
    let listed =
        |state: &Work| (0..state.size).map(|item| item.to_string()).eq(state.items.clone());
    let texts = &*TEXTS;
    match workload.as_str() {
        "loop" => time::<Loop>(store, 1, SIZE, counted).await,
        "growth" => time::<Growth>(store, 1, SIZE, |state| state.items == *texts).await,
        "fan-out" => time::<FanOut>(store, 1, SIZE, listed).await,
        "uneven" => time::<Uneven>(store, 1, UNEVEN_ITEMS, listed).await,
        "crowd" => time::<Naps>(store, SIZE, 5, counted).await,
        "hundred" => time::<Loop>(store, 100, 20, counted).await,
        other => bail!("there is no workload {other:?}"),
    }
}

/// Runs `threads` at once, and checks each as a new runner reads it from the store.
async fn time<G: Graph<State = Work, Deps = ()>>(
    store: Arc<dyn Store>,
    threads: usize,
    size: usize,
    is_right: impl Fn(&Work) -> bool,
) -> anyhow::Result<f64> {
    let runner = Runner::<G>::new((), Arc::clone(&store));
    let ids: Vec<_> = (0..threads).map(|_| fastrand::u64(..).to_string()).collect();
    let invoke = |id| runner.thread(id).invoke(Work::update().size(size));

    let start = Instant::now();
    if let [id] = &ids[..] {
        invoke(id).await?;
    } else {
        for run in ids.iter().map(invoke).map(tokio::spawn).collect::<Vec<_>>() {
            run.await??;
        }
    }
    let seconds = start.elapsed().as_secs_f64();

    let reader = Runner::<G>::new((), store);
    for id in ids {
        ensure!(is_right(&reader.thread(id).snapshot().await?.state), "the result is wrong");
    }
    Ok(seconds)
}
