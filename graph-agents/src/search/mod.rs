//! Search: a folder of documents or the web, behind one trait.
//!
//! Keep an `Arc<dyn Search>` in the graph's services, and the nodes need not know which it is.
//!
//! ```
//! use std::sync::Arc;
//!
//! use graph_agents::search::Search;
//! use graph_runtime::prelude::*;
//!
//! async fn sources(topic: &str, cx: &Context<Arc<dyn Search>>) -> NodeResult<Vec<String>> {
//!     let found = cx.deps().search(topic, 5).await?;
//!     Ok(found.hits.into_iter().map(|hit| hit.source).collect())
//! }
//! ```

#[cfg(all(feature = "clap", feature = "folder", feature = "web"))]
mod args;
#[cfg(feature = "folder")]
mod folder;
#[cfg(feature = "web")]
mod web;
#[cfg(any(feature = "folder", feature = "web"))]
pub mod words;

use graph_runtime::NodeResult;
use serde::{Deserialize, Serialize};

#[cfg(all(feature = "clap", feature = "folder", feature = "web"))]
pub use self::args::{Engine, SearchArgs};
#[cfg(feature = "folder")]
pub use self::folder::{FolderSearch, NOT_A_SOURCE};
#[cfg(feature = "web")]
pub use self::web::WebSearch;

/// Starts each line of a code block, as in Markdown.
const CODE_INDENT: &str = "    ";

/// Something that finds passages.
///
/// - The query is plain text from a person or a model. No character in it is an operator.
/// - Finding nothing is no error. Nor is a search that worked in part: say what was left out in
///   [`Found::warnings`].
/// - An error's message is stored in the thread's history. Leave out keys.
/// - The future may be dropped at any point, when a run is cancelled or times out.
///
/// ```
/// use graph_agents::search::{Found, Hit, Search};
/// use graph_runtime::NodeResult;
///
/// struct Glossary(Vec<Hit>);
///
/// #[async_trait::async_trait]
/// impl Search for Glossary {
///     async fn search(&self, query: &str, limit: usize) -> NodeResult<Found> {
///         let hits = self.0.iter().filter(|hit| query.contains(&hit.title));
///         Ok(Found { hits: hits.take(limit).cloned().collect(), ..Found::default() })
///     }
/// }
/// ```
#[async_trait::async_trait]
pub trait Search: Send + Sync {
    /// At most `limit` passages about `query`, the best first.
    async fn search(&self, query: &str, limit: usize) -> NodeResult<Found>;
}

/// What one search gave.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    /// The passages, the best first.
    pub hits: Vec<Hit>,
    /// What could not be searched and why, one line each, such as a file that is not text.
    pub warnings: Vec<String>,
}

/// A passage and where it stands.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hit {
    /// A path inside the folder, or a URL.
    pub source: String,
    /// The page's title, or the headings above the passage from the outermost in. It may be empty.
    pub title: String,
    /// Paragraphs and list items, one a line. Code is in backticks, or indented by four spaces.
    pub text: String,
}

impl Hit {
    /// The lines of the text that are not in a code block.
    pub fn prose(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter(|line| !line.is_empty() && !line.starts_with(CODE_INDENT))
    }
}

/// `text` with single spaces, and with no line break or other control character.
#[cfg(any(feature = "folder", feature = "web"))]
fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
