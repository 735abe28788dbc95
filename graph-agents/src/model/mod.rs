//! Language models: chat, images, tools, streamed tokens and typed replies.
//!
//! A [`Model`] answers one request. An [`Llm`] wraps one with what a node needs around it: a
//! timeout, retries, metering and a budget. Keep the `Llm` in the graph's services.
//!
//! ```
//! use graph_agents::model::{Llm, Request, ScriptedModel};
//! use graph_runtime::prelude::*;
//!
//! async fn summarize(text: &str, cx: &Context<Llm>) -> NodeResult<String> {
//!     cx.deps().text(cx, Request::new().system("Summarize in one line.").user(text)).await
//! }
//!
//! # #[tokio::main] async fn main() -> NodeResult<()> {
//! let cx = Context::test(Llm::new(ScriptedModel::new(["It is short."])));
//! assert_eq!(summarize("A long text.", &cx).await?, "It is short.");
//! # Ok(()) }
//! ```

#[cfg(feature = "clap")]
mod args;
pub(crate) mod budget;
#[cfg(feature = "genai")]
mod genai;
mod llm;
mod message;
mod request;
mod scripted;
#[cfg(feature = "testing")]
mod server;
#[cfg(feature = "typed")]
mod typed;

#[cfg(feature = "clap")]
pub use args::ModelArgs;
pub use budget::{COST_MICRODOLLARS, INPUT_TOKENS, OUTPUT_TOKENS, Prices};
pub use llm::Llm;
pub use message::{Image, Message, Part, Role, ToolCall, ToolResult};
pub use request::{Finish, Reply, Request, ToolDefinition, Usage};
pub use scripted::{Scripted, ScriptedModel};
#[cfg(feature = "testing")]
pub use server::ScriptedServer;
#[cfg(feature = "typed")]
pub use typed::{OutputType, schema_of};

#[cfg(feature = "genai")]
pub use self::genai::GenaiModel;
use crate::ServiceError;

/// Receives each piece of a reply's text as it arrives.
pub type OnToken<'a> = &'a (dyn Fn(&str) + Send + Sync);

/// Something that continues a conversation.
///
/// An implementation makes one attempt and reports what happened. It does not retry, time out or
/// check the reply against [`Request::schema`]: [`Llm`] does all that, the same way for every model.
///
/// - A reply that was cut short is no error. Return it with its [`Finish`], so that its tokens
///   are counted.
/// - The kind of [`ServiceError`] decides whether the request is sent again.
/// - An error's message is stored in the thread's history. Leave out keys and the request.
/// - The future may be dropped at any point, when a run is cancelled or times out.
///
/// ```
/// use graph_agents::{ServiceError, model::{Message, Model, OnToken, Reply, Request}};
///
/// struct Echo;
///
/// #[async_trait::async_trait]
/// impl Model for Echo {
///     async fn complete(&self, request: &Request, on_token: OnToken<'_>) -> Result<Reply, ServiceError> {
///         let text = request.messages.last().map(Message::text).unwrap_or_default();
///         on_token(&text);
///         Ok(Reply::new(Message::assistant(text)))
///     }
/// }
/// ```
#[async_trait::async_trait]
pub trait Model: Send + Sync {
    /// Gives the next message of the conversation, passing its text to `on_token` as it comes.
    async fn complete(
        &self,
        request: &Request,
        on_token: OnToken<'_>,
    ) -> Result<Reply, ServiceError>;
}
