//! What calls cost, and how much a thread may spend.

use graph_runtime::{Context, NodeError, NodeResult};
use serde::{Deserialize, Serialize};

use super::Usage;

/// The meter of tokens that models have read.
pub const INPUT_TOKENS: &str = "input_tokens";
/// The meter of tokens that models have written.
pub const OUTPUT_TOKENS: &str = "output_tokens";
/// The meter of cost, in millionths of a dollar. It moves only if [`Prices`] are given.
pub const COST_MICRODOLLARS: &str = "cost_microdollars";

/// What a model costs, in dollars per million tokens. Cached input is counted at the full price.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Prices {
    /// Per million tokens read.
    pub input: f64,
    /// Per million tokens written.
    pub output: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Budget {
    pub(super) prices: Option<Prices>,
    pub(crate) tokens: Option<u64>,
    pub(super) dollars: Option<f64>,
}

impl Budget {
    /// Refuses settings under which a limit would silently never be reached.
    pub(super) fn validate(&self) -> Result<(), &'static str> {
        let prices = self.prices.iter().flat_map(|prices| [prices.input, prices.output]);
        if !prices.chain(self.dollars).all(|dollars| dollars.is_finite() && dollars >= 0.0) {
            return Err("prices and budgets must be numbers of dollars, zero or more");
        }
        if self.dollars.is_some() && self.prices.is_none() {
            return Err("a budget in dollars needs the model's prices");
        }
        Ok(())
    }

    /// Fails if the thread may not start another call.
    pub(crate) fn check<D>(&self, cx: &Context<D>) -> NodeResult<()> {
        self.validate().map_err(NodeError::fatal)?;
        let tokens = cx.metered(INPUT_TOKENS).saturating_add(cx.metered(OUTPUT_TOKENS));
        let dollars = cx.metered(COST_MICRODOLLARS) as f64 / 1e6;
        let spent = match (self.tokens, self.dollars) {
            (Some(limit), _) if tokens >= limit => format!("{tokens} of {limit} tokens"),
            (_, Some(limit)) if dollars >= limit => format!("${dollars} of ${limit}"),
            _ => return Ok(()),
        };
        Err(NodeError::fatal(format!(
            "the thread's budget is spent ({spent}); raise it, then recover the thread"
        )))
    }

    pub(super) fn record<D>(&self, cx: &Context<D>, usage: Option<Usage>) -> NodeResult<()> {
        let Some(Usage { input_tokens, output_tokens }) = usage else {
            if self.tokens.is_some() || self.dollars.is_some() {
                return Err(NodeError::fatal(
                    "the model reports no token counts, so a budget cannot be kept",
                ));
            }
            return Ok(());
        };
        cx.meter(INPUT_TOKENS, input_tokens);
        cx.meter(OUTPUT_TOKENS, output_tokens);
        if let Some(Prices { input, output }) = self.prices {
            let microdollars = input * input_tokens as f64 + output * output_tokens as f64;
            cx.meter(COST_MICRODOLLARS, microdollars.round() as u64);
        }
        Ok(())
    }
}
