//! A model that calls tools until it can answer, as a graph.
//!
//! [`ToolAgent`] is the graph, [`Chat`] its state and [`Agent`] its services. Run it on a thread
//! of its own, or inside a node with [`Context::call`](graph_runtime::Context::call).
//!
//! ```
//! use graph_agents::{
//!     model::{Llm, Scripted, ScriptedModel},
//!     tools::{Agent, Chat, Tool, ToolAgent},
//! };
//! use graph_runtime::prelude::*;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Word {
//!     word: String,
//! }
//!
//! # #[tokio::main] async fn main() -> NodeResult<()> {
//! let count = Tool::new("count", "Counts the letters of a word.", |input: Word, _| async move {
//!     Ok(input.word.chars().count())
//! })?;
//! let call = Scripted::tool_call("count", serde_json::json!({ "word": "sled" }));
//! let llm = Llm::new(ScriptedModel::new([call, "Four.".into()]));
//!
//! let runner = Runner::<ToolAgent>::new(Agent::new(llm, [count])?, MemoryStore::new());
//! let chat = runner.thread("chat-1").invoke(Chat::user("How long is 'sled'?")).await?;
//! assert_eq!(chat.state.answer().as_deref(), Some("Four."));
//! # Ok(()) }
//! ```

mod agent;
mod chat;
#[cfg(feature = "mcp")]
mod mcp;
mod tool;

pub use agent::{Agent, Approval, ToolAgent};
pub use chat::{Chat, ChatUpdate};
#[cfg(feature = "mcp")]
pub use mcp::McpServer;
pub use tool::{Invocation, Tool};
