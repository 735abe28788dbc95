//! A conversation, and how it is remembered in the middle of a node.

use graph_runtime::{Context, NodeError, NodeResult};
use serde::{Deserialize, Serialize};

use super::Spent;
use crate::model::{COST_MICRODOLLARS, INPUT_TOKENS, OUTPUT_TOKENS};

/// A conversation that an agent can continue. Keep it in the state, as an `Option`.
///
/// Its messages are in the agent program's own files, on the machine where it ran.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conversation {
    /// The [name](super::CodingAgent::name) of the agent.
    pub agent: String,
    /// The program's own id, as `claude --resume` and `codex resume` take it.
    pub id: String,
    /// What has been metered of it.
    pub spent: Spent,
}

impl Conversation {
    /// Programs report totals, so only what is new in them goes to the thread's meters.
    pub(super) fn meter<D>(&mut self, cx: &Context<D>, total: Spent) {
        let advance = |meter, metered: &mut u64, total: u64| {
            cx.meter(meter, total.saturating_sub(*metered));
            *metered = total.max(*metered);
        };
        advance(INPUT_TOKENS, &mut self.spent.input_tokens, total.input_tokens);
        advance(OUTPUT_TOKENS, &mut self.spent.output_tokens, total.output_tokens);
        if let Some(cost) = total.microdollars {
            advance(COST_MICRODOLLARS, self.spent.microdollars.get_or_insert(0), cost);
        }
    }
}

/// What one call knows of its conversation. A step is stored only once, so each change is a step
/// of its own, numbered.
pub(super) struct Notes<'a, D> {
    cx: &'a Context<D>,
    key: &'a str,
    count: u32,
    pub(super) latest: Option<Conversation>,
}

impl<'a, D> Notes<'a, D> {
    /// Reads what earlier runs of this visit have noted.
    pub(super) async fn recall(cx: &'a Context<D>, key: &'a str) -> Self {
        let mut notes = Self { cx, key, count: 0, latest: None };
        // A step that fails stores nothing, so this stops at the first one that is not there.
        while notes.step(Err(NodeError::msg("not noted"))).await.is_ok() {}
        notes
    }

    pub(super) async fn note(&mut self, conversation: &Conversation) -> NodeResult<()> {
        if self.latest.as_ref() == Some(conversation) {
            return Ok(());
        }
        self.step(Ok(conversation.clone())).await
    }

    async fn step(&mut self, value: NodeResult<Conversation>) -> NodeResult<()> {
        let key = format!("{}/conversation/{}", self.key, self.count);
        self.latest = Some(self.cx.step(key, async { value }).await?);
        self.count += 1;
        Ok(())
    }
}
