//! The loop of a model and its tools.

use std::collections::BTreeMap;

use graph_runtime::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Chat, ChatUpdate, Invocation, Tool};
use crate::model::{Llm, Message, Request, ToolCall};

const DEFAULT_MAX_ROUNDS: u32 = 25;
const DEFAULT_CONCURRENCY: usize = 8;

graph! {
    /// A model that calls tools until it can answer.
    pub enum ToolAgent(state: Chat, agent: Agent) {
        /// Asks the model for its next message.
        #[max_visits(agent.max_rounds)]
        think,
        /// Runs one call, with a person's approval if its tool needs that.
        #[concurrency(agent.concurrency)]
        call_tool,
    }

    START -> think;
    think -> if state.answer().is_some() {
        END
    } else {
        for call in state.open_calls() { call_tool } -> think
    };
}

/// The model and the tools of a [`ToolAgent`].
#[derive(Clone)]
pub struct Agent {
    llm: Llm,
    tools: BTreeMap<String, Tool>,
    instructions: Option<String>,
    max_rounds: u32,
    concurrency: usize,
}

/// The answer to the question that a tool with [`Tool::needs_approval`] asks.
///
/// In JSON it is `true`, `false` or `{"deny": "reason"}`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = r#"give true, false or {"deny": "reason"}"#)]
pub enum Approval {
    /// Whether the call may run.
    Decision(bool),
    /// It may not run.
    Denial {
        /// Why not, for the model to read.
        deny: String,
    },
}

impl Agent {
    /// An agent with 25 rounds a turn and 8 calls at once. Two tools of one name are an error.
    pub fn new(llm: Llm, tools: impl IntoIterator<Item = Tool>) -> NodeResult<Self> {
        let mut by_name = BTreeMap::new();
        for tool in tools {
            if let Some(twin) = by_name.insert(tool.name().to_owned(), tool) {
                return Err(NodeError::fatal(format!("two tools are named {:?}", twin.name())));
            }
        }
        Ok(Self {
            llm,
            tools: by_name,
            instructions: None,
            max_rounds: DEFAULT_MAX_ROUNDS,
            concurrency: DEFAULT_CONCURRENCY,
        })
    }

    /// Sets the system message. It is not stored, so a change reaches old threads too.
    pub fn instructions(self, text: impl Into<String>) -> Self {
        Self { instructions: Some(text.into()), ..self }
    }

    /// Limits how often the model is asked in one turn. Past it the thread fails.
    pub fn max_rounds(self, max_rounds: u32) -> Self {
        Self { max_rounds, ..self }
    }

    /// Limits how many calls of one reply run at once.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self { concurrency, ..self }
    }
}

async fn think(state: &Chat, cx: &Context<Agent>) -> NodeResult<ChatUpdate> {
    let agent = cx.deps();
    let request = Request::new()
        .messages(agent.instructions.iter().map(Message::system))
        .messages(state.transcript())
        .tools(agent.tools.values().map(|tool| tool.definition().clone()));
    let reply = agent.llm.chat(cx, request).await?;
    // Stored, it would make providers refuse every later turn.
    if reply.tool_calls().next().is_none() && reply.text().trim().is_empty() {
        return Err(NodeError::msg("the model's reply has no text and calls no tool"));
    }
    Ok(Chat::update().messages(vec![reply]))
}

async fn call_tool(_: &Chat, cx: &Context<Agent>, call: ToolCall) -> NodeResult<ChatUpdate> {
    let content = outcome(cx, &call).await?.unwrap_or_else(|problem| format!("Error: {problem}"));
    Ok(Chat::update().messages(vec![Message::tool_result(&call, content)]))
}

/// The inner error is for the model to act on, and the outer one fails the thread.
async fn outcome(cx: &Context<Agent>, call: &ToolCall) -> NodeResult<Result<String, String>> {
    let tools = &cx.deps().tools;
    let Some(tool) = tools.get(&call.name) else {
        let names: Vec<_> = tools.keys().collect();
        return Ok(Err(format!("there is no such tool. The tools are {names:?}.")));
    };
    let arguments = match tool.check(&call.arguments) {
        Ok(arguments) => arguments,
        Err(problem) => return Ok(Err(format!("the arguments are not valid: {problem}"))),
    };
    if tool.needs_approval {
        match cx.ask("approve", json!({ "tool": call.name, "arguments": arguments })).await? {
            Approval::Decision(true) => {}
            Approval::Decision(false) => return Ok(Err("the user denied this call.".to_owned())),
            Approval::Denial { deny } => {
                return Ok(Err(format!("the user denied this call: {deny}")));
            }
        }
    }
    let invocation = Invocation {
        thread_id: cx.thread_id().to_owned(),
        idempotency_key: cx.idempotency_key("call"),
    };
    tool.run(arguments, invocation).await
}
