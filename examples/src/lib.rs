//! What several of the examples share.

mod workshop;

use std::sync::Arc;

use graph_agents::{
    model::{Llm, ModelArgs},
    search::{Search, SearchArgs},
};
pub use workshop::{TestCommand, Workshop, WorkshopOptions};

/// A clap value parser for the text that a run is about.
pub fn not_blank(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("it is empty"),
        text => Ok(text.to_owned()),
    }
}

/// The options of a graph that needs a model and a search.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct LibraryOptions {
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    search: SearchArgs,
}

/// A model, and somewhere for it to look things up.
pub struct Library {
    /// The model.
    pub llm: Llm,
    /// A folder or the web.
    pub search: Arc<dyn Search>,
}

impl Library {
    /// Checks the options. Nothing is indexed or sent yet.
    pub async fn open(options: LibraryOptions) -> anyhow::Result<Self> {
        Ok(Self { llm: options.model.llm()?, search: options.search.open()? })
    }
}
