//! The client for real providers.

mod claude;
mod convert;
mod errors;

use futures::StreamExt;
use genai::{
    Client, ModelIden,
    adapter::AdapterKind,
    chat::ChatStreamEvent,
    resolver::{AuthData, Endpoint},
};

use super::{Model, OnToken, Reply, Request};
use crate::{ServiceError, http};

/// Stands in for a key, since the protocols want one even where the server does not.
const NO_KEY: &str = "none";

/// A model at OpenAI, Anthropic, Gemini, Ollama or another provider that the genai crate knows,
/// or on a server that speaks one of their protocols.
pub struct GenaiModel {
    client: Client,
    model: ModelIden,
    endpoint: Option<Endpoint>,
    key: Option<String>,
}

impl GenaiModel {
    /// A model at its provider, with the key from that provider's environment variable.
    ///
    /// `name` is one that shows its provider, such as `claude-…`, `gpt-…` or `gemini-…`, or is
    /// `PROVIDER::NAME`, such as `ollama::qwen3`. Any other name is an error, as is a missing key.
    pub fn new(name: &str) -> Result<Self, ServiceError> {
        Self::with(name, None, None)
    }

    /// Like [`new`](Self::new), with another server, another key or both.
    ///
    /// The server at `base_url` is spoken to in OpenAI's chat protocol, unless `name` is
    /// `PROVIDER::NAME`. It is sent `key` or none, and never a key from the environment.
    pub fn with(
        name: &str,
        base_url: Option<&str>,
        key: Option<&str>,
    ) -> Result<Self, ServiceError> {
        let name = name.trim();
        let base_url = base_url.map(http::base_url).transpose()?;
        let provider = provider_of(name, base_url.is_some())?;
        let key = match (key, provider.default_key_env_name()) {
            (Some(key), _) => Some(key.trim().to_owned()),
            (None, Some(variable)) if base_url.is_none() => Some(key_from(variable, name)?),
            (None, _) => None,
        };
        if key
            .as_ref()
            .is_some_and(|key| key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(ServiceError::permanent(
                "the key is empty, or holds a character that no key has",
            ));
        }
        let client = Client::builder().with_reqwest(http::client(base_url.as_ref())?).build();
        Ok(Self {
            client: client.map_err(|error| ServiceError::permanent(error.to_string()))?,
            model: ModelIden::new(provider, name.to_owned()),
            endpoint: base_url.map(|url| Endpoint::from_owned(url.as_str())),
            key,
        })
    }

    /// The reply, or `None` if the stream broke off.
    async fn stream(
        &self,
        request: &Request,
        on_token: OnToken<'_>,
    ) -> genai::Result<Option<Reply>> {
        let mut target = self.client.resolve_service_target(self.model.clone()).await?;
        target.auth = AuthData::from_single(self.key.as_deref().unwrap_or(NO_KEY));
        if let Some(endpoint) = &self.endpoint {
            target.endpoint = endpoint.clone();
        }
        let options = convert::options(request, &self.model);
        let mut events = self
            .client
            .exec_chat_stream(target, convert::request(request), Some(&options))
            .await?
            .stream;
        while let Some(event) = events.next().await {
            match event? {
                ChatStreamEvent::Chunk(chunk) => on_token(&chunk.content),
                ChatStreamEvent::End(end) => return Ok(convert::reply(end, &self.model)),
                _ => {}
            }
        }
        Ok(None)
    }
}

#[async_trait::async_trait]
impl Model for GenaiModel {
    async fn complete(
        &self,
        request: &Request,
        on_token: OnToken<'_>,
    ) -> Result<Reply, ServiceError> {
        let subject = || match &self.endpoint {
            Some(endpoint) => {
                format!("the model {} at {}", self.model.model_name, endpoint.base_url())
            }
            None => format!("the model {}", self.model.model_name),
        };
        match self.stream(request, on_token).await {
            Ok(Some(reply)) => Ok(reply),
            Ok(None) => Err(ServiceError::transient(format!(
                "{} gave no complete stream of events",
                subject()
            ))),
            Err(error) => Err(errors::describe(&error, &subject(), self.key.as_deref(), request)),
        }
    }
}

fn provider_of(name: &str, has_base_url: bool) -> Result<AdapterKind, ServiceError> {
    // genai takes every name that it does not know for Ollama's.
    let known = AdapterKind::from_model(name)
        .ok()
        .filter(|&kind| kind != AdapterKind::Ollama || name.starts_with("ollama::"));
    match known {
        _ if name.is_empty() => Err(ServiceError::permanent("the model's name is empty")),
        _ if has_base_url && !name.contains("::") => Ok(AdapterKind::OpenAI),
        Some(kind) => Ok(kind),
        None => Err(ServiceError::permanent(format!(
            "no provider is known for the model {name:?}: write PROVIDER::NAME (openai, anthropic, gemini, \
             ollama, groq, open_router, ...), or give a server's base URL"
        ))),
    }
}

fn key_from(variable: &str, model: &str) -> Result<String, ServiceError> {
    let key =
        std::env::var(variable).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
    key.ok_or_else(|| {
        ServiceError::permanent(format!("the model {model} needs a key: set {variable}"))
    })
}
