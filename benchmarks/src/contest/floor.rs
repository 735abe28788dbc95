//! The least that each workload can cost: the same waits and writes, with no engine.

use std::{fs::File, hint::black_box, io::Write, path::PathBuf, time::Instant};

use super::{SIZE, ours::UNEVEN_ITEMS};
use crate::graphs::{TEXTS, stage_time};

pub(super) async fn run(workload: String, store: String, folder: PathBuf) -> anyhow::Result<f64> {
    let (mut file, mut log, texts) = (File::create(folder.join("log"))?, Vec::new(), &*TEXTS);
    let start = Instant::now();
    match (workload.as_str(), store.as_str()) {
        ("loop", "memory") => {
            for count in 0..SIZE {
                serde_json::to_writer(black_box(&mut log), &("tick", "count", count))?;
            }
        }
        ("loop" | "growth", "disk") => {
            for (count, text) in texts.iter().enumerate() {
                let item = (workload == "growth").then_some(text);
                file.write_all(&serde_json::to_vec(&("tick", "count", count, item))?)?;
                file.sync_data()?;
            }
        }
        ("fan-out", "memory") => {
            all(SIZE, |item| async move { drop(black_box(item.to_string())) }).await?
        }
        ("uneven", _) => tokio::time::sleep(stage_time(UNEVEN_ITEMS + 1)).await,
        ("crowd", _) => all(SIZE, |_| tokio::time::sleep(stage_time(1))).await?,
        _ => anyhow::bail!("{workload} on {store} has no floor"),
    }
    Ok(start.elapsed().as_secs_f64())
}

async fn all<F>(tasks: usize, task: impl Fn(usize) -> F) -> anyhow::Result<()>
where
    F: Future<Output = ()> + Send + 'static,
{
    for task in (0..tasks).map(task).map(tokio::spawn).collect::<Vec<_>>() {
        task.await?;
    }
    Ok(())
}
