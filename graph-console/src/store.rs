//! What `--store` names. This is the only place that opens it.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use graph_runtime::{SledStore, Store};

use crate::failure::{Code, Outcome};

pub(crate) enum Location {
    /// A sled folder, which one process holds at a time.
    Folder(PathBuf),
}

impl Location {
    pub(crate) fn parse(text: &Path) -> Outcome<Self> {
        // A URL may hold a password, so no message repeats more than its scheme.
        let scheme =
            text.to_str().and_then(|text| text.split_once("://")).map(|(scheme, _)| scheme);
        match scheme {
            None => Ok(Self::Folder(text.to_owned())),
            Some("postgres" | "postgresql") => Err(Code::Invalid
                .because("this program was built without Postgres; give --store a folder")),
            Some(scheme) => Err(Code::Invalid
                .because(format_args!("--store takes a folder, and not a {scheme}:// address"))),
        }
    }

    /// The folder, if only one process at a time can open this store.
    pub(crate) fn exclusive_folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(folder),
        }
    }

    /// Whether opening it would create it.
    pub(crate) fn is_absent(&self) -> bool {
        self.exclusive_folder().is_some_and(|folder| matches!(folder.try_exists(), Ok(false)))
    }

    pub(crate) async fn open(&self) -> Outcome<Arc<dyn Store>> {
        match self {
            Self::Folder(folder) => {
                let (is_new, path) = (self.is_absent(), folder.clone());
                let opened = tokio::task::spawn_blocking(|| SledStore::open(path)).await;
                let store = opened.map_err(|error| Code::Internal.because(error))??;
                if is_new {
                    // The default folder is often inside a repository. The store works without this.
                    let _ = std::fs::write(folder.join(".gitignore"), "*\n");
                }
                Ok(Arc::new(store))
            }
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
        }
    }
}
