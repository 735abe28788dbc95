//! A real repository and a scripted coding agent, for the examples that edit one.

use std::{fs, path::PathBuf, process::Command};

use graph_console::testing::Cli;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::wait_until;

const STAND_INS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/examples/stand-ins");
const CLAUDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/examples/stand-ins/claude");
/// The user is in the middle of something, which would pass every test.
const SETUP: &str = "git init -q --bare remote; git init -qb main repo; cd repo; git remote add origin ../remote
    echo 5 > value; git add .; git -c user.name=Tester -c user.email=tester@localhost commit -qm First
    echo 42 > value; git add .; echo notes > untracked";
const USERS_WORK: &str = "git log --format=%s; git status --short --branch; cat value untracked";

/// One turn of the agent: the shell commands that stand for its edits, and its answer.
pub(crate) type Turn = (&'static str, Value);

pub(crate) struct Workbench {
    pub(crate) cli: Cli,
    script: TempDir,
}

impl Workbench {
    /// The repository has one file, `value`, which holds 5.
    pub(crate) fn new(binary: &str, turns: &[Turn]) -> Self {
        let script = TempDir::new().unwrap();
        for (number, (edits, answer)) in (1..).zip(turns) {
            let field = if answer.is_string() { "result" } else { "structured_output" };
            let result = json!({ "type": "result", "subtype": "success", field: answer });
            fs::write(script.path().join(format!("{number}.sh")), edits).unwrap();
            fs::write(script.path().join(format!("{number}.json")), result.to_string()).unwrap();
        }
        let cli = (Cli::new(binary).env("SCRIPT", script.path()))
            .env("PATH", format!("{STAND_INS}:{}", std::env::var("PATH").unwrap()))
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        let store = cli.store().to_owned();
        let bench = Self { cli: cli.env("STORE", store), script };
        bench.sh(".", SETUP);
        bench
    }

    /// What a script prints, in a folder under the program's.
    pub(crate) fn sh(&self, folder: &str, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.cli.path().join(folder));
        let output = shell.env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    pub(crate) fn run_args<'a>(&self, args: &[&'a str]) -> Vec<&'a str> {
        [&["run", "--thread", "t", "--repo", "repo", "--agent-program", CLAUDE], args].concat()
    }

    /// Runs the thread `t`, and gives its state.
    pub(crate) fn run(&self, args: &[&str]) -> Value {
        self.go(&self.run_args(args))
    }

    /// Runs a command that succeeds and leaves the user's checkout alone, and gives the state.
    pub(crate) fn go(&self, args: &[&str]) -> Value {
        let thread = self.cli.json(args);
        assert_eq!(
            self.sh("repo", USERS_WORK),
            "First\n## main\nM  value\n?? untracked\n42\nnotes"
        );
        thread["state"].clone()
    }

    /// Runs the thread `t`, and kills the program once something has made `$SCRIPT/kill`.
    pub(crate) fn run_and_kill(&self, args: &[&str]) {
        let mut program = self.cli.command(&self.run_args(args)).spawn().unwrap();
        wait_until("it is time for the kill", || self.file("kill").exists());
        program.kill().unwrap();
        program.wait().unwrap();
    }

    /// The nodes that have finished, in order.
    pub(crate) fn route(&self) -> String {
        self.cli.nodes("t").join(" ")
    }

    /// What `show` tells a person.
    pub(crate) fn shown(&self) -> String {
        self.cli.text(&["show", "t"])
    }

    /// For each turn: `new` or `continues-N`, then `reads` or `edits`.
    pub(crate) fn turns(&self) -> Vec<String> {
        self.read("turns").lines().map(str::to_owned).collect()
    }

    pub(crate) fn prompt(&self, turn: u32) -> String {
        self.read(&format!("{turn}.prompt"))
    }

    /// The subjects of the commits on the thread's branch, newest first, then its `value`.
    pub(crate) fn branch(&self, state: &Value) -> String {
        let branch = state["worktree"]["branch"].as_str().unwrap();
        self.sh("repo", &format!("git log --format=%s {branch}; git show {branch}:value"))
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.script.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap_or_default()
    }
}
