//! The options that a thread remembers, and the services built from them.

use std::{path::PathBuf, sync::Arc};

use graph_agents::{
    ServiceError,
    model::{Llm, ModelArgs},
    search::{Search, SearchArgs},
};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    model: ModelArgs,
    /// The folder to publish in
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

impl Options {
    /// Refuses options with which a run could not even start.
    pub(crate) fn check(&self) -> Result<(), ServiceError> {
        self.search.open().and(self.model.optional_llm()).map(drop)
    }
}

/// A service that cannot be had fails only the nodes that use it, so approving a draft needs
/// neither a key nor the folder that was searched.
pub(crate) struct Tools {
    search: Result<Arc<dyn Search>, ServiceError>,
    llm: Result<Option<Llm>, ServiceError>,
    pub(crate) mode: String,
    pub(crate) out: PathBuf,
}

impl Tools {
    pub(crate) async fn new(Options { search, model, out }: Options) -> anyhow::Result<Self> {
        let mode = model.model.as_ref().map_or("offline".into(), |name| format!("model {name}"));
        Ok(Self { search: search.open(), llm: model.optional_llm(), mode, out })
    }

    pub(crate) fn search(&self) -> Result<Arc<dyn Search>, ServiceError> {
        self.search.clone()
    }

    /// The model, or `None` offline.
    pub(crate) fn llm(&self) -> Result<Option<Llm>, ServiceError> {
        self.llm.clone()
    }
}
