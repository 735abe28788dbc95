//! How a node fails.

use std::{error::Error, fmt, time::Duration};

type Source = Box<dyn Error + Send + Sync>;

/// What a node returns.
pub type NodeResult<T> = Result<T, NodeError>;

/// Why a node failed. `?` makes one from any standard error and from `anyhow::Error`.
///
/// The message, with its causes, is kept in the thread's history.
pub struct NodeError {
    source: Source,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ordinary,
    Fatal,
    Timeout,
    /// The store failed under a child's node.
    Store,
}

impl NodeError {
    /// An error with this text.
    pub fn msg(text: impl fmt::Display) -> Self {
        text.to_string().into()
    }

    /// An error that `#[retry]` does not retry. A `#[fallback]` still stands in.
    pub fn fatal(error: impl Into<NodeError>) -> Self {
        Self { kind: Kind::Fatal, ..error.into() }
    }

    pub(crate) fn timeout(limit: Duration) -> Self {
        Self { kind: Kind::Timeout, ..Self::msg(format_args!("timed out after {limit:?}")) }
    }

    /// A child graph's failure, as its caller's. Only a node's own error can pass on a retry.
    pub(crate) fn from_child(graph: &str, error: crate::Error) -> Self {
        match error {
            crate::Error::Node { node, item, error } => {
                let node = crate::error::task_name(node, item);
                Self {
                    kind: if error.is_from_store() { Kind::Store } else { error.kind },
                    ..Self::msg(format_args!("in the child `{graph}`, node {node} failed: {error}"))
                }
            }
            other => Self::fatal(format!("in the child `{graph}`, {other}")),
        }
    }

    /// Whether retrying is pointless.
    pub fn is_fatal(&self) -> bool {
        self.kind == Kind::Fatal
    }

    /// Whether the node ran past its `#[timeout]`.
    pub fn is_timeout(&self) -> bool {
        self.kind == Kind::Timeout
    }

    /// Whether the store failed under `memory()`, which is no reason to retry or fall back.
    pub(crate) fn is_from_store(&self) -> bool {
        self.kind == Kind::Store || matches!(self.downcast_ref(), Some(crate::Error::Store(_)))
    }

    /// The first error of type `E` among this one and its causes.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        self.chain().find_map(|error| error.downcast_ref())
    }

    /// The text that history keeps.
    pub(crate) fn summary(&self) -> String {
        shorten(self.to_string())
    }

    fn chain(&self) -> impl Iterator<Item = &(dyn Error + 'static)> {
        let first: &(dyn Error + 'static) = &*self.source;
        std::iter::successors(Some(first), |&error| error.source())
    }
}

// `NodeError` cannot implement `Error` itself: this would then overlap with `From<T> for T`.
impl<E: Into<Source>> From<E> for NodeError {
    fn from(error: E) -> Self {
        Self { source: error.into(), kind: Kind::Ordinary }
    }
}

impl fmt::Display for NodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.source.to_string();
        for cause in self.chain().skip(1).map(ToString::to_string) {
            // Many errors already quote their cause.
            if !text.contains(&cause) {
                text = format!("{text}: {cause}");
            }
        }
        f.write_str(&text)
    }
}

impl fmt::Debug for NodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Keeps an error that quotes a whole response from swelling the log.
pub(crate) fn shorten(mut text: String) -> String {
    const MAX_BYTES: usize = 8 << 10;
    if text.len() > MAX_BYTES {
        text.truncate(text.floor_char_boundary(MAX_BYTES));
        text.push('…');
    }
    text
}

/// Runs users' code, and turns a panic into its message.
#[inline]
pub(crate) fn catch_panic<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(code)).map_err(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        format!("panicked: {}", text.unwrap_or("no message"))
    })
}
