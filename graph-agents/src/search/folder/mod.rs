//! Search over a folder: files become blocks, blocks become passages, and passages are indexed.

mod files;
mod html;
mod index;
mod markup;
mod passages;
mod rank;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use graph_runtime::{NodeError, NodeResult};
use tokio::sync::watch;

use self::index::Index;
use super::{Found, Search};
use crate::ServiceError;

/// A file whose last line is this is never searched. A program that writes into the folder that it
/// searches ends its files so, or it would come to cite itself.
pub const NOT_A_SOURCE: &str = "<!-- generated: not a source for search -->";

const MAX_QUERY_BYTES: usize = 10_000;
/// How long an index is used without a look at the folder, so that a round of queries takes one.
const FRESH_FOR: Duration = Duration::from_secs(2);

/// An index with the time when it was ready, or a failure, or `None` while it is being built.
type Build = watch::Receiver<Option<Result<(Arc<Index>, Instant), ServiceError>>>;

/// Searches the Markdown, text and HTML files under a folder, by passage.
///
/// The first search reads the folder into an index in memory, on all cores. A later one reads it
/// again if files have changed, which it checks at most every two seconds. Hidden files and what
/// `.gitignore` names are left out; every other file that cannot be read is named in
/// [`Found::warnings`].
///
/// ```
/// use graph_agents::search::{FolderSearch, Search};
///
/// # #[tokio::main] async fn main() -> graph_runtime::NodeResult<()> {
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("tides.md"), "# Tides\n\nThe moon causes them.")?;
///
/// let found = FolderSearch::new(folder.path())?.search("What causes tides?", 5).await?;
/// assert_eq!(found.hits[0].source, "tides.md");
/// # Ok(()) }
/// ```
pub struct FolderSearch {
    root: PathBuf,
    build: Mutex<Option<Build>>,
}

impl FolderSearch {
    /// Checks that the folder can be listed, and reads nothing yet.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self, ServiceError> {
        let folder = folder.as_ref();
        let root = fs::read_dir(folder).and_then(|_| folder.canonicalize()).map_err(|error| {
            ServiceError::permanent(format!("cannot search the folder {folder:?}: {error}"))
        })?;
        Ok(Self { root, build: Mutex::default() })
    }

    async fn index(&self) -> NodeResult<Arc<Index>> {
        let mut build = self.current_build();
        let built = build.wait_for(Option::is_some).await.ok().and_then(|built| built.clone());
        Ok(built.ok_or("indexing stopped before it had finished")?.map_err(NodeError::fatal)?.0)
    }

    /// Joins the build, or starts one if there is none or the last one failed or is old.
    fn current_build(&self) -> Build {
        let mut build = self.build.lock().unwrap_or_else(PoisonError::into_inner);
        let last = build.as_ref().and_then(|build| build.borrow().clone());
        build.take_if(|_| match &last {
            Some(Ok((_, ready))) => ready.elapsed() > FRESH_FOR,
            failed => failed.is_some(),
        });
        let start = || {
            let (done, build) = watch::channel(None);
            let (root, last) = (self.root.clone(), last.and_then(|last| Some(last.ok()?.0)));
            // Its own thread, so that it outlives a search that times out and never delays an exit.
            thread::spawn(move || {
                done.send_replace(Some(
                    Index::build(&root, last).map(|index| (index, Instant::now())),
                ))
            });
            build
        };
        build.get_or_insert_with(start).clone()
    }
}

#[async_trait::async_trait]
impl Search for FolderSearch {
    async fn search(&self, query: &str, limit: usize) -> NodeResult<Found> {
        if query.len() > MAX_QUERY_BYTES {
            return Err(NodeError::fatal(format!("the query is over {MAX_QUERY_BYTES} bytes")));
        }
        let (index, query) = (self.index().await?, query.to_owned());
        Ok(tokio::task::spawn_blocking(move || index.search(&query, limit)).await??)
    }
}
