//! A passage in the state.

use graph_agents::search::Hit;
use serde::{Deserialize, Serialize};

/// It is stored as text that a person can read: a line for the source, one for the title, and then
/// the passage.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) struct Finding(pub(crate) Hit);

impl From<Finding> for String {
    fn from(Finding(Hit { source, title, text }): Finding) -> Self {
        [source, title, text].join("\n")
    }
}

impl From<String> for Finding {
    fn from(stored: String) -> Self {
        let mut parts = stored.splitn(3, '\n');
        let mut next = || parts.next().unwrap_or_default().to_owned();
        Self(Hit { source: next(), title: next(), text: next() })
    }
}
