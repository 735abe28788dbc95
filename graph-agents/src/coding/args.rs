//! The command-line options that choose a coding agent.

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Agent, ClaudeCode, Codex, Sandbox};
use crate::command::{Command, parse_time_limit};

/// The agent programs that `--agent` knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum AgentKind {
    /// Claude Code
    Claude,
    /// Codex
    Codex,
}

/// `--agent` and its options, to `#[command(flatten)]` into a program's own.
///
/// It holds no key, so a thread can remember it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(about = None, long_about = None)]
// graph-console forgets the members of a group `for_ID` when the option `ID` changes.
#[command(group(clap::ArgGroup::new("for_agent").multiple(true).args(["agent_program", "agent_model"])))]
pub struct AgentArgs {
    /// The coding agent
    #[arg(long, value_name = "NAME", default_value = "claude")]
    pub agent: AgentKind,
    /// The agent's program, if it is not the one on PATH
    #[arg(long, value_name = "FILE")]
    pub agent_program: Option<PathBuf>,
    /// The agent's model, if it is not its default
    #[arg(long, value_name = "NAME")]
    pub agent_model: Option<String>,
    /// How long one turn of the agent may take
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = parse_time_limit)]
    pub agent_timeout: Duration,
    /// Start no turn once the thread has used this many tokens
    #[arg(long, value_name = "TOKENS")]
    pub agent_token_budget: Option<u64>,
    /// Let an agent that edits also run any command, with your rights
    #[arg(long)]
    pub agent_unrestricted: bool,
}

impl AgentArgs {
    /// The chosen agent. Nothing is started yet.
    pub fn agent(&self) -> Agent {
        let mut agent = match (self.agent, self.agent_program.as_ref().map(Command::new)) {
            (AgentKind::Claude, command) => {
                Agent::new(command.map(ClaudeCode::new).unwrap_or_default())
            }
            (AgentKind::Codex, command) => Agent::new(command.map(Codex::new).unwrap_or_default()),
        };
        if let Some(model) = &self.agent_model {
            agent = agent.model(model);
        }
        if let Some(tokens) = self.agent_token_budget {
            agent = agent.token_budget(tokens);
        }
        agent.timeout(self.agent_timeout)
    }

    /// The sandbox for the tasks that edit.
    pub fn editing(&self) -> Sandbox {
        if self.agent_unrestricted { Sandbox::Unrestricted } else { Sandbox::Edit }
    }
}
