//! The command-line options that choose a model.

use serde::{Deserialize, Serialize};

use super::{GenaiModel, Llm, Prices};
use crate::ServiceError;

/// `--model` and its options, to `#[command(flatten)]` into a program's own.
///
/// It holds no key, so a thread can remember it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(about = None, long_about = None)]
// graph-console forgets the members of a group `for_ID` when the option `ID` changes.
#[command(group(clap::ArgGroup::new("for_model").multiple(true).args(["base_url", "api_key_env", "prices"])))]
#[command(group(clap::ArgGroup::new("for_base_url").arg("api_key_env")))]
#[serde(default)]
pub struct ModelArgs {
    /// The model: a provider's own name for it, or PROVIDER::NAME, such as ollama::qwen3
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// An OpenAI-style server to use instead of the provider, such as `http://localhost:8080/v1`
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// The environment variable that holds the key. Without it, --base-url is sent no key
    #[arg(long, value_name = "VARIABLE")]
    pub api_key_env: Option<String>,
    /// Dollars per million input and output tokens, to record the cost
    #[arg(long, value_name = "IN,OUT", value_parser = parse_prices)]
    pub prices: Option<Prices>,
    /// Call the model no more once the thread has used this many tokens
    #[arg(long, value_name = "TOKENS")]
    pub token_budget: Option<u64>,
    /// Call the model no more once the thread has cost this many dollars
    #[arg(long, value_name = "DOLLARS")]
    pub dollar_budget: Option<f64>,
}

impl ModelArgs {
    /// The chosen model, or `None` if none of these options is given. Nothing is sent yet.
    pub fn optional_llm(&self) -> Result<Option<Llm>, ServiceError> {
        // Not left to clap's `requires`: `recover` may give one flag, with the others remembered.
        (*self != Self::default()).then(|| self.llm()).transpose()
    }

    /// The chosen model, for a program that cannot work without one. Nothing is sent yet.
    pub fn llm(&self) -> Result<Llm, ServiceError> {
        let Some(name) = &self.model else {
            return Err(ServiceError::permanent("no model is chosen: pass --model NAME"));
        };
        // The error does not quote the option, in case it was given the key itself.
        let unset = |_| {
            ServiceError::permanent("--api-key-env must name an environment variable that is set")
        };
        let key = self.api_key_env.as_ref().map(std::env::var).transpose().map_err(unset)?;
        let mut llm = Llm::new(GenaiModel::with(name, self.base_url.as_deref(), key.as_deref())?);
        llm.budget.prices = self.prices;
        llm.budget.tokens = self.token_budget;
        llm.budget.dollars = self.dollar_budget;
        llm.budget.validate().map_err(ServiceError::permanent)?;
        Ok(llm)
    }
}

fn parse_prices(text: &str) -> Result<Prices, &'static str> {
    let dollars = |text: &str| text.trim().trim_start_matches('$').parse().ok();
    let prices =
        text.split_once(',').and_then(|(input, output)| Some((dollars(input)?, dollars(output)?)));
    prices.map(|(input, output)| Prices { input, output }).ok_or("give two numbers, such as 0.25,2")
}
