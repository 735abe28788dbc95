//! Commands as nodes: an argument list, a timeout and bounded output.
//!
//! ```
//! use graph_agents::command::Command;
//! use graph_runtime::prelude::*;
//!
//! async fn count_words(text: &str) -> NodeResult<u32> {
//!     Ok(Command::new("wc").arg("-w").stdin(text).run().await?.stdout.trim().parse()?)
//! }
//!
//! # #[tokio::main] async fn main() -> NodeResult<()> {
//! assert_eq!(count_words("one; $(two) three").await?, 3);
//! # Ok(()) }
//! ```

mod capture;
mod output;
mod tree;

use std::{
    collections::BTreeMap, ffi::OsString, io, path::PathBuf, pin::pin, process::Stdio,
    time::Duration,
};

use capture::{Capture, Lines, OnLine};
pub use output::{CommandError, Exit, Output};
use tokio::{io::AsyncWriteExt, time::timeout};
use tree::Tree;

/// How long to wait for the pipes once the tree is gone. Only a process outside it can hold them.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// graph-console's settings. With them, a command could approve its own work, or read the store.
const WITHHELD: [&str; 4] = ["GRAPH_NOTIFY", "GRAPH_STORE", "GRAPH_TEMPORAL", "GRAPH_TOKEN"];

/// Reads a time limit as people write it: `90s`, `5 minutes`, `1h 30m`, or a number of seconds.
/// It suits clap's `value_parser`.
pub fn parse_time_limit(text: &str) -> Result<Duration, String> {
    // In capitals, `5M` would be five months.
    let text = text.trim().to_lowercase();
    let limit = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(&text));
    let limit = limit.ok().filter(|limit| !limit.is_zero());
    limit.ok_or_else(|| format!("{text:?} is no time limit; write one such as 90s or 5m"))
}

/// A program with its arguments. No shell reads them.
///
/// Nothing that the program starts outlives it. The whole process tree is ended when the program
/// exits, when its time is up, when the future is dropped, and when this process dies. It needs a
/// Unix system.
///
/// The program has no terminal. It inherits this process's environment, except for `GRAPH_TOKEN`,
/// `GRAPH_STORE`, `GRAPH_NOTIFY` and `GRAPH_TEMPORAL`.
#[derive(Clone)]
#[must_use]
pub struct Command {
    program: OsString,
    args: Vec<OsString>,
    folder: Option<PathBuf>,
    inherit_env: bool,
    env: Vec<(OsString, Option<OsString>)>,
    stdin: Vec<u8>,
    timeout: Duration,
    max_output: usize,
}

impl Command {
    /// A program, by path or from `PATH`, with empty input, 10 minutes and 1 MiB for each stream.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            folder: None,
            inherit_env: true,
            env: Vec::new(),
            stdin: Vec::new(),
            timeout: Duration::from_secs(600),
            max_output: 1 << 20,
        }
    }

    /// A shell script that you or your user wrote, such as a test command.
    ///
    /// The script is code, so never build it from a model's text. Pass that with
    /// [`arg`](Self::arg), and the script gets it as `"$1"`, `"$2"` and so on.
    pub fn shell(script: impl Into<OsString>) -> Self {
        Self::new(tree::SHELL).args(["-c", "--"]).arg(script).arg("sh")
    }

    /// Adds one argument, exactly as it is.
    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets the folder to run in.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), Some(value.into())));
        self
    }

    /// Withholds an environment variable.
    pub fn env_remove(mut self, name: impl Into<OsString>) -> Self {
        self.env.push((name.into(), None));
        self
    }

    /// Passes on none of this process's environment, only what [`env`](Self::env) sets.
    pub fn env_clear(self) -> Self {
        Self { inherit_env: false, ..self }
    }

    /// Sets the standard input. The program need not read it.
    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { stdin: input.into(), ..self }
    }

    /// Sets the time limit.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how many bytes are kept of each stream: half from its start, and half from its end.
    pub fn max_output(self, bytes: usize) -> Self {
        Self { max_output: bytes, ..self }
    }

    /// Runs the program. Anything but exit code 0 is an error.
    pub async fn run(&self) -> Result<Output, CommandError> {
        match self.output().await? {
            output if output.success() => Ok(output),
            output => Err(CommandError::Failed { program: self.name(), output }),
        }
    }

    /// Runs the program and tells how it ended, for when a failure or a timeout is an answer too.
    pub async fn output(&self) -> Result<Output, CommandError> {
        self.execute(None).await.map_err(|source| self.io_error(source))
    }

    /// Like [`output`](Self::output), and passes on each line of standard output as it comes,
    /// however much there is. A line of more than 16 MiB is skipped.
    pub async fn stream(
        &self,
        mut on_line: impl FnMut(&str) + Send,
    ) -> Result<Output, CommandError> {
        self.execute(Some(&mut on_line)).await.map_err(|source| self.io_error(source))
    }

    /// `text` without the values of the program's variables that look like keys.
    #[cfg(any(feature = "coding", feature = "git"))]
    pub(crate) fn mask_keys(&self, text: &str) -> String {
        let variables = self.environment();
        let keys = variables.iter().filter_map(|(name, value)| {
            let name = name.to_string_lossy();
            let secret = ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|it| name.contains(it));
            value.to_str().filter(|value| secret && value.len() >= 8)
        });
        keys.fold(text.to_owned(), |text, key| text.replace(key, "[key]"))
    }

    /// The variables that the program would get.
    pub(crate) fn environment(&self) -> BTreeMap<OsString, OsString> {
        let mut variables: BTreeMap<_, _> =
            std::env::vars_os().filter(|_| self.inherit_env).collect();
        variables.retain(|name, _| !WITHHELD.iter().any(|withheld| name == withheld));
        for (name, value) in self.env.clone() {
            match value {
                Some(value) => variables.insert(name, value),
                None => variables.remove(&name),
            };
        }
        variables
    }

    fn name(&self) -> String {
        self.program.to_string_lossy().into_owned()
    }

    fn io_error(&self, source: io::Error) -> CommandError {
        CommandError::Io { program: self.name(), source }
    }

    fn process(&self) -> io::Result<tokio::process::Command> {
        let mut process = tokio::process::Command::new(&self.program);
        process
            .args(&self.args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(folder) = &self.folder {
            // The system's own error is the same as for a missing program.
            if !folder.is_dir() {
                return Err(io::Error::other(format!("there is no folder {}", folder.display())));
            }
            process.current_dir(folder);
        }
        process.env_clear().envs(self.environment());
        Ok(process)
    }

    async fn execute(&self, on_line: Option<OnLine<'_>>) -> io::Result<Output> {
        let mut tree = Tree::spawn(self.process()?).await?;
        let (input, out, err) =
            (tree.root.stdin().take(), tree.root.stdout().take(), tree.root.stderr().take());
        let (mut stdout, mut stderr) =
            (Capture::new(self.max_output), Capture::new(self.max_output));
        let mut lines = on_line.map(Lines::new);

        let exit = {
            let write = async {
                if let Some(mut input) = input {
                    // A program may well exit without reading its input.
                    let _ = input.write_all(&self.stdin).await;
                }
                Ok(())
            };
            let read_out =
                stdout.read(out, |piece| lines.iter_mut().for_each(|lines| lines.push(piece)));
            let mut pipes =
                pin!(async { tokio::try_join!(write, read_out, stderr.read(err, |_| {})) });
            let mut ended = pin!(async {
                let status = timeout(self.timeout, tree.root.wait()).await;
                tree.end().await?;
                status.map_or(Ok(Exit::TimedOut(self.timeout)), |status| status.map(Exit::from))
            });
            tokio::select! {
                closed = &mut pipes => closed.and(ended.await)?,
                exit = &mut ended => timeout(LAST_WORDS, pipes).await.ok().transpose().and(exit)?,
            }
        };
        lines.iter_mut().for_each(Lines::flush);
        let truncated = stdout.is_truncated() || stderr.is_truncated();
        Ok(Output { exit, stdout: stdout.into_text(), stderr: stderr.into_text(), truncated })
    }
}
