//! A model with what a node needs around it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use graph_runtime::{Context, NodeError, NodeResult};
use serde_json::json;

use super::{Finish, Message, Model, Prices, Reply, Request, budget::Budget};
use crate::service::DEFAULT_RETRIES;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A [`Model`] with a timeout, retries, metering and a budget. Clones share the model.
///
/// Every call adds its tokens and cost to the thread's meters. Calls are not stored: a node that
/// runs again calls again, unless the call is inside [`Context::step`].
#[derive(Clone)]
pub struct Llm {
    model: Arc<dyn Model>,
    timeout: Duration,
    retries: u32,
    #[cfg(feature = "typed")]
    pub(super) repairs: u32,
    pub(super) budget: Budget,
}

impl Llm {
    /// Wraps `model`, with 10 minutes an attempt, 3 retries and no budget.
    pub fn new(model: impl Model + 'static) -> Self {
        Self {
            model: Arc::new(model),
            timeout: DEFAULT_TIMEOUT,
            retries: DEFAULT_RETRIES,
            #[cfg(feature = "typed")]
            repairs: super::typed::DEFAULT_REPAIRS,
            budget: Budget::default(),
        }
    }

    /// Limits each attempt. One that runs out fails the call, and is left to the node's `#[retry]`.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the further attempts after a 429, a 5xx or a lost connection.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Gives the model's prices, so that cost is metered.
    pub fn prices(mut self, prices: Prices) -> Self {
        self.budget.prices = Some(prices);
        self
    }

    /// Starts no call once the thread has used this many tokens, in and out.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.budget.tokens = Some(tokens);
        self
    }

    /// Starts no call once the thread has cost this much. It needs [`prices`](Self::prices).
    pub fn dollar_budget(mut self, dollars: f64) -> Self {
        self.budget.dollars = Some(dollars);
        self
    }

    /// The model's next message, which may ask for tools.
    ///
    /// Its text is emitted as it arrives, each piece as `{"token": "..."}`. A reply that was cut
    /// short is an error.
    pub async fn chat<D>(&self, cx: &Context<D>, request: impl Into<Request>) -> NodeResult<Message>
    where
        D: Send + Sync,
    {
        let reply = self.call(cx, &request.into(), true).await?;
        if reply.finish == Finish::Length {
            return Err(NodeError::fatal("the model's reply was cut off at the token limit"));
        }
        Ok(reply.message)
    }

    /// The text of the model's next message. A reply with no text is an error.
    pub async fn text<D>(&self, cx: &Context<D>, request: impl Into<Request>) -> NodeResult<String>
    where
        D: Send + Sync,
    {
        let text = self.chat(cx, request).await?.text();
        if text.trim().is_empty() {
            return Err(NodeError::msg("the model's reply has no text"));
        }
        Ok(text)
    }

    pub(super) async fn call<D>(
        &self,
        cx: &Context<D>,
        request: &Request,
        emit: bool,
    ) -> NodeResult<Reply>
    where
        D: Send + Sync,
    {
        let emitted = AtomicBool::new(false);
        let on_token = |token: &str| {
            if emit && !token.is_empty() {
                emitted.store(true, Ordering::Relaxed);
                cx.emit(json!({ "token": token }));
            }
        };
        let mut failures = 0;
        let reply = loop {
            self.budget.check(cx)?;
            let attempt =
                tokio::time::timeout(self.timeout, self.model.complete(request, &on_token)).await;
            match attempt {
                Ok(Ok(reply)) => break reply,
                Ok(Err(error)) => {
                    // A second reply would run on from the first in the eyes of whoever streams.
                    let retries = if emitted.load(Ordering::Relaxed) { 0 } else { self.retries };
                    error.wait_or_give_up(failures, retries).await?;
                    failures += 1;
                }
                Err(_) => {
                    return Err(
                        format!("the model did not finish within {:?}", self.timeout).into()
                    );
                }
            }
        };
        self.budget.record(cx, reply.usage)?;
        if reply.finish == Finish::Filtered {
            return Err(NodeError::fatal("the provider's content filter stopped the reply"));
        }
        Ok(reply)
    }
}
