//! Trials, and their log.

use std::{
    fmt,
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    path::Path,
};

use graph_runtime::prelude::*;
use serde::{Deserialize, Serialize};

const HEADER: &str = "commit\tmetric\tstatus\tdescription\n";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(crate) commit: String,
    pub(crate) description: String,
    /// Only a run that ended well has one.
    pub(crate) metric: Option<f64>,
    pub(crate) crashed: bool,
    /// Why there is no metric.
    pub(crate) problem: String,
}

impl Trial {
    pub(crate) fn new(commit: String, description: String) -> Self {
        Self { commit, description, ..Self::default() }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.metric {
            Some(metric) => write!(f, "{} ({metric})", self.description),
            None => write!(f, "{}. {}", self.description, self.problem),
        }
    }
}

/// Adds the trial's row, once however often the node runs.
pub(crate) async fn log<D>(
    cx: &Context<D>,
    path: &Path,
    trial: &Trial,
    kept: bool,
) -> NodeResult<()> {
    let status = match (kept, trial.crashed) {
        (true, _) => "keep",
        (false, false) => "discard",
        (false, true) => "crash",
    };
    let metric = trial.metric.map(|metric| metric.to_string()).unwrap_or_default();
    // The whole hash, since a spreadsheet takes a short one such as 12e4567 for a number.
    let row = format!("{}\t{metric}\t{status}\t{}\n", trial.commit, as_text(&trial.description));

    let file = File::options().read(true).append(true).create(true).open(path);
    let mut file = file.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    let length: u64 = cx.step("log", async { Ok(file.metadata()?.len()) }).await?;
    let mut end = Vec::new();
    file.seek(SeekFrom::Start(length.saturating_sub(1)))?;
    file.read_to_end(&mut end)?;
    if !String::from_utf8_lossy(&end).contains(&row) {
        let before = match end.last() {
            None => HEADER,
            Some(b'\n') => "",
            Some(_) => "\n",
        };
        file.write_all(format!("{before}{row}").as_bytes())?;
        file.sync_data()?;
    }
    cx.emit(format!("{status}: {trial}"));
    Ok(())
}

/// One cell that a spreadsheet takes for neither a formula, a number nor the start of a quotation.
fn as_text(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.starts_with(char::is_alphabetic) { line } else { format!("'{line}") }
}
