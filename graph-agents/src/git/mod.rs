//! A git worktree and branch of a thread's own, so that the user's checkout is never touched.
//!
//! ```no_run
//! use graph_agents::{command::Command, git::Worktree};
//! use graph_runtime::prelude::*;
//!
//! async fn bump(cx: &Context) -> NodeResult<()> {
//!     let worktree = Worktree::create(cx, ".", "bump").await?;
//!     std::fs::write(worktree.path.join("VERSION"), "2")?;
//!     if worktree.check(cx, "test", Command::new("make").arg("test")).await?.success() {
//!         worktree.commit("Bump the version").await?;
//!     }
//!     Ok(())
//! }
//! ```

mod run;
mod worktree;

pub use worktree::Worktree;
