//! How a command ended, and what it printed.

use std::{fmt, io, process::ExitStatus, time::Duration};

use serde::{Deserialize, Serialize};

/// How much of each stream a [`report`](Output::report) quotes.
const REPORTED_BYTES: usize = 4000;

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// It exited by itself.
    Code(i32),
    /// This signal ended it.
    Signal(i32),
    /// It was ended at this time limit.
    TimedOut(Duration),
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signal(signal);
        }
        Self::Code(status.code().unwrap_or(-1))
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(signal) => write!(f, "was ended by signal {signal}"),
            Self::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
        }
    }
}

/// A command that ran. It can be kept in a state, or as the value of a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub exit: Exit,
    /// Its standard output. Bytes that are not UTF-8 are replaced.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// Whether the middle of `stdout` or `stderr` is left out.
    pub truncated: bool,
}

impl Output {
    /// Whether it exited with code 0.
    pub fn success(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// How it ended and the last 4,000 bytes of each stream, for a prompt or a message.
    pub fn report(&self) -> String {
        let mut report = self.exit.to_string();
        for text in [self.stdout.trim(), self.stderr.trim()] {
            match text.ceil_char_boundary(text.len().saturating_sub(REPORTED_BYTES)) {
                _ if text.is_empty() => {}
                0 => report.extend(["\n", text]),
                start => report.extend(["\n...", &text[start..]]),
            }
        }
        report
    }
}

/// Why a command gave no result. The message names the program but not its arguments or its
/// environment, which may hold keys.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// It could not be started, or its pipes could not be read.
    #[error("cannot run `{program}`: {source}")]
    Io {
        /// The program.
        program: String,
        /// What the system said.
        source: io::Error,
    },
    /// It ran, and did not exit with code 0.
    #[error("`{program}` {}", output.report())]
    Failed {
        /// The program.
        program: String,
        /// How it ended, and what it printed.
        output: Output,
    },
}
