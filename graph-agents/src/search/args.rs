//! The command-line options that choose a search.

use std::{env, path::PathBuf, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::{FolderSearch, Search, WebSearch};
use crate::ServiceError;

const DEFAULT_TIMEOUT_SECONDS: u64 = 30;

/// What `--search` chooses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// The files under --docs
    Folder,
    /// Wikipedia, which asks for --contact
    Wikipedia,
    /// The SearXNG server at --search-url
    Searxng,
    /// Tavily, with the key in TAVILY_API_KEY
    Tavily,
}

/// `--docs`, `--search` and their options, to `#[command(flatten)]` into a program's own.
///
/// It holds no key, so a thread can remember it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(about = None, long_about = None)]
#[serde(default)]
pub struct SearchArgs {
    /// The folder of Markdown, text and HTML to search
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub docs: PathBuf,
    /// Where to search
    #[arg(long, value_name = "ENGINE", value_enum, default_value_t = Engine::Folder)]
    pub search: Engine,
    /// The search service's address, such as `https://vi.wikipedia.org`
    #[arg(long, value_name = "URL")]
    pub search_url: Option<String>,
    /// Give up a web search after this long
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    pub search_timeout: u64,
    /// Your email address or URL, which Wikipedia asks of every program
    #[arg(long, value_name = "ADDRESS")]
    pub contact: Option<String>,
}

impl Default for SearchArgs {
    fn default() -> Self {
        Self {
            docs: ".".into(),
            search: Engine::Folder,
            search_url: None,
            search_timeout: DEFAULT_TIMEOUT_SECONDS,
            contact: None,
        }
    }
}

impl SearchArgs {
    /// The chosen search. The options are checked, but nothing is indexed or sent yet.
    pub fn open(&self) -> Result<Arc<dyn Search>, ServiceError> {
        let url = self.search_url.as_deref();
        let web = match self.search {
            Engine::Folder if url.is_some() => {
                Err(ServiceError::permanent("--search-url needs --search to name the service"))
            }
            Engine::Folder => return Ok(Arc::new(FolderSearch::new(&self.docs)?)),
            Engine::Wikipedia => {
                let missing = "Wikipedia asks who is calling: pass --contact with an email or URL";
                WebSearch::wikipedia(url, required(self.contact.as_deref(), missing)?)
            }
            Engine::Searxng => {
                WebSearch::searxng(required(url, "--search searxng needs --search-url")?)
            }
            Engine::Tavily => {
                let key = env::var("TAVILY_API_KEY").ok();
                let missing = "--search tavily needs a key in TAVILY_API_KEY";
                WebSearch::tavily(url, required(key.as_deref(), missing)?)
            }
        };
        Ok(Arc::new(web?.timeout(Duration::from_secs(self.search_timeout))))
    }
}

fn required<'a>(value: Option<&'a str>, missing: &str) -> Result<&'a str, ServiceError> {
    value.filter(|value| !value.trim().is_empty()).ok_or_else(|| ServiceError::permanent(missing))
}
