//! One real program, cut off from the machine's logins, settings and network.

use std::path::{Path, PathBuf};

use graph_agents::{
    coding::{Agent, ClaudeCode, Codex, Task},
    command::Command,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

use super::server::{Reply, Server};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Program {
    Claude,
    Codex,
}

/// All that is needed to start the program, also from another process.
#[derive(Serialize, Deserialize)]
pub(super) struct Setting {
    pub(super) program: Program,
    pub(super) home: PathBuf,
    pub(super) folder: PathBuf,
    url: String,
}

pub(super) struct Bench {
    pub(super) setting: Setting,
    pub(super) server: Server,
    _folders: [TempDir; 2],
}

impl Bench {
    pub(super) async fn new(program: Program) -> Self {
        let server = Server::start().await;
        // Codex will not set up its helpers under /tmp, where the checkout itself may be.
        let home = tempfile::tempdir_in("/var/tmp").unwrap();
        let folder = tempfile::tempdir().unwrap();
        let config = include_str!("codex.toml").replace("SERVER", &server.url);
        std::fs::create_dir(home.path().join(".codex")).unwrap();
        std::fs::write(home.path().join(".codex/config.toml"), config).unwrap();
        let setting = Setting {
            program,
            home: home.path().into(),
            folder: folder.path().into(),
            url: server.url.clone(),
        };
        Self { setting, server, _folders: [home, folder] }
    }

    pub(super) fn task(&self, prompt: &str) -> Task {
        Task::new(prompt, &self.setting.folder)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.setting.folder.join(name)
    }

    /// The model asks for `path` to be written.
    pub(super) fn write(&self, path: &Path) -> Reply {
        match self.setting.program {
            Program::Claude => {
                Reply::Call("Write", json!({ "file_path": path, "content": "written\n" }))
            }
            Program::Codex => self.shell(&format!("echo written > '{}'", path.display())),
        }
    }

    pub(super) fn shell(&self, script: &str) -> Reply {
        match self.setting.program {
            Program::Claude => Reply::Call("Bash", json!({ "command": script })),
            Program::Codex => {
                Reply::Call("exec_command", json!({ "cmd": script, "yield_time_ms": 30_000 }))
            }
        }
    }

    /// The model gives a typed answer.
    pub(super) fn typed(&self, answer: &'static str) -> Reply {
        match self.setting.program {
            Program::Claude => {
                Reply::Call("StructuredOutput", serde_json::from_str(answer).unwrap())
            }
            Program::Codex => Reply::Say(answer),
        }
    }
}

impl Setting {
    pub(super) fn agent(&self) -> Agent {
        let installed =
            PathBuf::from(std::env::var_os("CODING_AGENTS").expect("run .ci/coding-agents"));
        let routes = std::fs::read_to_string("/proc/net/route").unwrap();
        assert!(
            installed.is_absolute() && routes.lines().count() <= 1,
            "only loopback may be reachable"
        );
        let isolated = |name: &str| {
            (Command::new(installed.join("node_modules/.bin").join(name)).env_clear())
                .env("PATH", format!("{}:/usr/bin:/bin", installed.join("bin").display()))
                .env("HOME", &self.home)
        };
        match self.program {
            Program::Claude => {
                let command = isolated("claude")
                    .env("CLAUDE_CONFIG_DIR", self.home.join(".claude"))
                    .env("ANTHROPIC_BASE_URL", &self.url)
                    .env("ANTHROPIC_API_KEY", "dummy")
                    .env("CLAUDE_CODE_MAX_RETRIES", "0")
                    .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
                    .env("DISABLE_TELEMETRY", "1")
                    .env("DISABLE_ERROR_REPORTING", "1")
                    .env("DISABLE_AUTOUPDATER", "1");
                Agent::new(ClaudeCode::new(command)).model("claude-sonnet-4-5")
            }
            Program::Codex => {
                let command = isolated("codex").env("CODEX_HOME", self.home.join(".codex"));
                Agent::new(Codex::new(command.env("SCRIPTED_KEY", "dummy")))
            }
        }
    }
}
