//! What every contender does, and how it answers. The peers' crate includes this file too.

use std::{path::Path, time::Instant};

use serde::{Deserialize, Serialize};

/// The steps, items or threads of a workload.
pub(crate) const SIZE: usize = 1000;

/// The median repetition of one workload by one contender.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) seconds: f64,
    /// What its files take afterwards.
    pub(crate) bytes: u64,
    /// The most memory that its process held, up to the end of the first repetition.
    pub(crate) peak_mib: f64,
}

/// 1 KiB of text that does not compress away, different for each `number`.
pub(crate) fn kib(number: usize) -> String {
    let mut random = fastrand::Rng::with_seed(number as u64);
    (0..32).map(|_| format!("{:032x}", random.u128(..))).collect()
}

/// Repeats `work` for a second, each time in a new folder, and prints its [`Sample`].
///
/// `work` sets up, times the workload, checks the result and gives the seconds.
pub(crate) fn report<F>(work: impl Fn(&Path) -> F) -> anyhow::Result<()>
where
    F: Future<Output = anyhow::Result<f64>> + Send + 'static,
{
    let (runtime, start) = (tokio::runtime::Runtime::new()?, Instant::now());
    let (mut samples, mut first_peak) = (Vec::new(), None);
    while samples.len() < 3 || start.elapsed().as_secs() < 1 {
        let folder = tempfile::tempdir()?;
        let seconds = runtime.block_on(runtime.spawn(work(folder.path())))??;
        let peak_mib = *first_peak.get_or_insert(peak_mib()?);
        samples.push(Sample { seconds, bytes: size_of_files(folder.path())?, peak_mib });
    }
    println!("{}", serde_json::to_string(&median(samples))?);
    Ok(())
}

pub(crate) fn median(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
    samples[samples.len() / 2]
}

pub(crate) fn peak_mib() -> anyhow::Result<f64> {
    peak_mib_of(std::process::id())
}

pub(crate) fn peak_mib_of(process: u32) -> anyhow::Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let kib = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    Ok(kib.unwrap_or_default().parse::<f64>()? / 1024.0)
}

fn size_of_files(path: &Path) -> anyhow::Result<u64> {
    if path.is_file() {
        return Ok(path.metadata()?.len());
    }
    path.read_dir()?.map(|entry| size_of_files(&entry?.path())).sum()
}
