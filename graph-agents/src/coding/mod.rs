//! Coding agents as nodes: Claude Code, Codex, or one of your own.
//!
//! A [`CodingAgent`] takes one turn. An [`Agent`] wraps one with what a node needs around it: a
//! conversation that survives a kill, typed output, a timeout and metering. Keep the `Agent` in
//! the graph's services, and the [`Conversation`] in its state.
//!
//! ```
//! use graph_agents::coding::{Agent, Sandbox, ScriptedAgent, ScriptedTurn, Task};
//! use graph_runtime::prelude::*;
//!
//! # #[tokio::main] async fn main() -> NodeResult<()> {
//! let folder = tempfile::tempdir()?;
//! let script = [ScriptedTurn::say("Added.").write("README.md", "# Sled"), "A title.".into()];
//! let cx = Context::test(Agent::new(ScriptedAgent::new(script)));
//!
//! let edit = Task::new("Add a README.", folder.path()).sandbox(Sandbox::Edit);
//! let added = cx.deps().text(&cx, "add", edit).await?;
//!
//! let question = Task::new("What is in it?", folder.path()).conversation(added.conversation);
//! assert_eq!(cx.deps().text(&cx, "ask", question).await?.output, "A title.");
//! # Ok(()) }
//! ```

mod agent;
#[cfg(feature = "clap")]
mod args;
mod claude;
mod codex;
mod codex_refusals;
mod conversation;
mod launcher;
mod scripted;
mod task;
mod turn;

pub use agent::{Agent, Answer};
#[cfg(feature = "clap")]
pub use args::{AgentArgs, AgentKind};
pub use claude::ClaudeCode;
pub use codex::Codex;
pub use conversation::Conversation;
pub use scripted::{ScriptedAgent, ScriptedTurn};
pub use task::{Sandbox, Task};
pub use turn::{AgentError, OnProgress, Progress, Spent, Turn};

/// A program that works in a folder, and remembers its conversations.
///
/// An implementation takes one turn and reports what happens. [`Agent`] stores the conversation,
/// keeps the time and checks the answer against [`Turn::schema`], the same way for every program.
///
/// - Report [`Progress::Started`] as soon as the conversation has an id. Whatever happens after
///   that can be continued.
/// - Report [`Progress::Spent`] for a failed turn too.
/// - If [`Turn::conversation`] cannot be found, return [`AgentError::Lost`]. Never start afresh.
/// - The future may be dropped at any point, and that must stop the work.
///   [`Command`](crate::command::Command) sees to it.
#[async_trait::async_trait]
pub trait CodingAgent: Send + Sync {
    /// A short name that never changes, such as `claude`. A conversation belongs to one name.
    fn name(&self) -> &str;

    /// Works until the agent stops, and gives its last message: JSON if the turn has a schema.
    async fn turn(&self, turn: &Turn, on_progress: OnProgress<'_>) -> Result<String, AgentError>;
}
