//! What the nodes of a graph call.
//!
//! The traits and their test doubles are always there. Each heavy part is behind a feature:
//!
//! | feature | adds |
//! |---|---|
//! | `genai` | the client for OpenAI, Anthropic, Gemini, Ollama and compatible servers |
//! | `typed` | replies as Rust types, checked against their JSON Schema |
//! | `clap` | `--model` and the options that go with it |
//! | `testing` | a scripted model server, for end-to-end tests |
//! | `command` | commands as nodes |
//! | `tools` | a graph in which a model calls tools |
//! | `mcp` | the tools of Model Context Protocol servers |
//! | `coding` | Claude Code and Codex as nodes |
//! | `git` | a git worktree and branch for each thread |
//! | `folder` | search over a folder of Markdown, text and HTML |
//! | `web` | search through Wikipedia, SearXNG and Tavily |

#[cfg(feature = "coding")]
pub mod coding;
#[cfg(feature = "command")]
pub mod command;
#[cfg(feature = "git")]
pub mod git;
#[cfg(any(feature = "genai", feature = "web"))]
mod http;
pub mod model;
pub mod search;
mod service;
#[cfg(feature = "tools")]
pub mod tools;

pub use service::ServiceError;

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/coding-agents.md")]
    mod coding_agents {}
    #[doc = include_str!("../../docs/commands.md")]
    mod commands {}
    #[doc = include_str!("../../docs/models.md")]
    mod models {}
    #[doc = include_str!("../../docs/search.md")]
    mod search {}
    #[doc = include_str!("../../docs/tools.md")]
    mod tools {}
}
