//! Export and import.

use std::{
    collections::BTreeSet,
    fs::File,
    io::Seek,
    path::Path,
    sync::{Arc, Weak},
};

use graph_runtime::{MemoryStore, Transferred};
use serde::{Deserialize, Serialize};

use super::{Note, Service};
use crate::{
    failure::{Code, Failure, Outcome},
    options::Options,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Imported {
    #[serde(flatten)]
    pub(crate) count: Transferred,
    /// Each different set of options that came with a thread.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) options: BTreeSet<Options>,
}

impl Service {
    /// The file appears whole or not at all, and replaces none.
    pub(super) async fn export(&self, path: &Path) -> Outcome<Transferred> {
        let failed = |error| cannot("write", path, error);
        if path.symlink_metadata().is_ok() {
            return Err(Code::Conflict.because(format_args!("{} exists already", path.display())));
        }
        let file =
            tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(failed)?;
        let count = self.threads.export(file.as_file()).await?;
        file.as_file().sync_all().map_err(failed)?;
        file.persist_noclobber(path).map_err(|error| failed(error.error))?;
        Ok(count)
    }

    pub(super) async fn import(&self, path: &Path, with_options: bool) -> Outcome<Imported> {
        let mut file = File::open(path).map_err(|error| cannot("read", path, error))?;
        if !with_options {
            file = self.without_options(&file).await?;
        }
        let options = async || self.notes::<Options>(Note::Options).await.map(BTreeSet::from_iter);
        let before = options().await?;
        let count = self.threads.import(&file).await?;
        let options = options().await?.difference(&before).map(|(_, new)| new.clone()).collect();
        let host = self.host()?;
        if let Some(background) = &host.background {
            for service in &host.services {
                background.scheduler.adopt(service).await?;
            }
        }
        Ok(Imported { count, options })
    }

    /// By way of a scratch store, so that the options are never in the real one, even briefly.
    async fn without_options(&self, export: &File) -> Outcome<File> {
        let scratch =
            Self::new(Arc::clone(&self.program), Arc::new(MemoryStore::new()), Weak::new());
        scratch.threads.import(export).await?;
        for (thread, _) in scratch.notes::<Options>(Note::Options).await? {
            scratch.forget(Note::Options, &thread).await?;
        }
        let failed = |error| cannot("write to", &std::env::temp_dir(), error);
        let mut file = tempfile::tempfile().map_err(failed)?;
        scratch.threads.export(&file).await?;
        file.rewind().map_err(failed)?;
        Ok(file)
    }
}

fn cannot(verb: &str, path: &Path, error: std::io::Error) -> Failure {
    Code::Invalid.because(format_args!("cannot {verb} {}: {}", path.display(), error.kind()))
}
