//! How an outside service fails, and when it is asked again.

use std::time::Duration;

use graph_runtime::{NodeError, NodeResult};

/// Further attempts after the first, unless the caller chooses.
pub(crate) const DEFAULT_RETRIES: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// A service that asks for more patience than this fails the node, and `recover` tries later.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// One failed request to a model or a search service.
///
/// The message is stored in the thread's history, so it must hold no key and no request body.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct ServiceError {
    message: String,
    status: Option<u16>,
    transient: bool,
    retry_after: Option<Duration>,
}

impl ServiceError {
    /// A failure that may pass, such as a lost connection.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { transient: true, ..Self::permanent(message) }
    }

    /// A failure that the same request would meet again. It becomes a [`NodeError::fatal`].
    pub fn permanent(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: None, transient: false, retry_after: None }
    }

    /// An HTTP failure. 429 and 5xx are transient, and every other status is permanent.
    pub fn http(status: u16, retry_after: Option<Duration>, message: impl Into<String>) -> Self {
        let transient = matches!(status, 429 | 500..=599);
        Self { message: message.into(), status: Some(status), transient, retry_after }
    }

    /// The HTTP status, if the service gave one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// How long the service asked to be left alone, if it said.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// Waits until the request may be sent again, after `failures` earlier ones, or gives up.
    pub(crate) async fn wait_or_give_up(self, failures: u32, retries: u32) -> NodeResult<()> {
        if !self.transient {
            return Err(NodeError::fatal(self));
        }
        let backoff = FIRST_BACKOFF
            .mul_f64((1.0 + fastrand::f64() / 2.0) * 2f64.powi(failures.min(6) as i32));
        let wait = self.retry_after.unwrap_or(backoff);
        if wait > LONGEST_WAIT {
            // Fatal, or the node's own `#[retry]` would come back sooner than the service allows.
            let message =
                format!("{self}; it asks to wait {} s before trying again", wait.as_secs());
            return Err(NodeError::fatal(Self { message, ..self }));
        }
        if failures >= retries {
            return Err(self.into());
        }
        tokio::time::sleep(wait).await;
        Ok(())
    }
}
