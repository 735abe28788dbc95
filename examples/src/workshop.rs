//! The services of the graphs that edit a repository.

use std::{path::PathBuf, time::Duration};

use graph_agents::{
    coding::{Agent, AgentArgs, Sandbox, Task},
    command::{Command, parse_time_limit},
    git::Worktree,
};
use graph_runtime::prelude::*;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

/// The options that a [`Workshop`] is built from.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct WorkshopOptions {
    /// The git repository. Work starts from its last commit, in a worktree beside it
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    #[command(flatten)]
    agent: AgentArgs,
}

/// The user's own tests, as arguments of `run` and as a field of the state.
#[derive(Clone, serde::Serialize, serde::Deserialize, clap::Args, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct TestCommand {
    /// The shell command that tests the repository, such as "cargo test"
    #[arg(long = "test", value_name = "COMMAND", value_parser = crate::not_blank)]
    pub script: String,
    /// How long the tests may take
    #[arg(long = "test-timeout", value_name = "TIME", default_value = "20m", value_parser = parse_time_limit)]
    pub timeout: Duration,
}

impl TestCommand {
    /// The command to run.
    pub fn command(&self) -> Command {
        Command::shell(&self.script).timeout(self.timeout)
    }
}

/// A repository, and a coding agent to work on it.
pub struct Workshop {
    /// The user's checkout.
    pub repo: PathBuf,
    /// The agent.
    pub agent: Agent,
    editing: Sandbox,
}

impl Workshop {
    /// Builds the services. Nothing is started yet.
    pub async fn open(options: WorkshopOptions) -> anyhow::Result<Self> {
        Ok(Self {
            repo: options.repo,
            agent: options.agent.agent(),
            editing: options.agent.editing(),
        })
    }

    /// A task that may change the files of `worktree`.
    pub fn edit(&self, worktree: &Worktree, prompt: &str) -> Task {
        let prompt =
            format!("{prompt}\n\nOnly edit files. Do not commit, push or change branches.");
        Task::new(prompt, &worktree.path).sandbox(self.editing)
    }

    /// Puts a question about the changes to a read-only agent that had no part in making them.
    pub async fn review<T: JsonSchema + DeserializeOwned>(
        &self,
        cx: &Context<impl Send + Sync>,
        worktree: &Worktree,
        question: &str,
    ) -> NodeResult<T> {
        let diff = worktree.diff(&worktree.base).await?;
        let prompt = format!(
            "{question}\n\nRead any file that you need, and write none. The changes:\n\n{diff}"
        );
        Ok(self.agent.typed(cx, "review", Task::new(prompt, &worktree.path)).await?.output)
    }
}
