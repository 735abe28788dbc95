//! Something that a model can ask to have run.

use std::{fmt, marker::PhantomData, sync::Arc, time::Duration};

use graph_runtime::{NodeError, NodeResult};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::model::{OutputType, ToolDefinition};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const DEFAULT_MAX_OUTPUT_BYTES: usize = 64 * 1024;
/// The shortest limit among the providers.
const MAX_NAME_CHARS: usize = 64;

/// A function that a model can call. Clones share the function.
#[derive(Clone)]
pub struct Tool {
    definition: ToolDefinition,
    action: Arc<dyn Action>,
    pub(super) needs_approval: bool,
    timeout: Duration,
    max_output_bytes: usize,
}

/// Which call a tool is running for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Invocation {
    /// The thread that the conversation belongs to.
    pub thread_id: String,
    /// The same each time that this call runs, as after a crash, and different for any other.
    pub idempotency_key: String,
}

#[async_trait::async_trait]
pub(super) trait Action: Send + Sync {
    /// Runs before anyone is asked to approve. The error is worded for the model.
    fn check(&self, _arguments: &Value) -> Result<(), String> {
        Ok(())
    }

    async fn run(&self, arguments: Value, invocation: Invocation) -> NodeResult<String>;
}

impl Tool {
    /// A tool whose arguments are the struct `A`. Its doc comments are shown to the model.
    ///
    /// `function` is called only with arguments that fit `A`'s schema. The model reads its output:
    /// a string as it is, anything else as JSON. It reads an error too, and may try another way;
    /// only a [`NodeError::fatal`] fails the thread.
    ///
    /// Fails on a name or a type that providers would refuse.
    pub fn new<A, F, Fut, R>(
        name: impl Into<String>,
        description: impl Into<String>,
        function: F,
    ) -> NodeResult<Self>
    where
        A: JsonSchema + DeserializeOwned + 'static,
        F: Fn(A, Invocation) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = NodeResult<R>> + Send + 'static,
        R: Serialize,
    {
        let input = OutputType::<A>::new()?;
        let definition = ToolDefinition {
            name: name.into(),
            description: description.into(),
            parameters: input.schema().clone(),
        };
        Self::from_action(definition, Function { input, function, future: PhantomData })
    }

    pub(super) fn from_action(
        mut definition: ToolDefinition,
        action: impl Action + 'static,
    ) -> NodeResult<Self> {
        let name = &definition.name;
        if !(1..=MAX_NAME_CHARS).contains(&name.len()) || !name.chars().all(is_name_char) {
            return Err(NodeError::fatal(format!(
                "the tool name {name:?} must be 1 to {MAX_NAME_CHARS} ASCII letters, digits, _ or -"
            )));
        }
        if definition.parameters["type"] != "object" {
            return Err(NodeError::fatal(format!(
                "the arguments of the tool {name:?} must be a struct with named fields, or none"
            )));
        }
        if definition.parameters.get("properties").is_none() {
            // OpenAI refuses an object schema without them.
            definition.parameters["properties"] = json!({});
        }
        Ok(Self {
            definition,
            action: Arc::new(action),
            needs_approval: false,
            timeout: DEFAULT_TIMEOUT,
            max_output_bytes: DEFAULT_MAX_OUTPUT_BYTES,
        })
    }

    /// Sets whether each call waits for a person's [`Approval`](super::Approval).
    pub fn needs_approval(self, needs_approval: bool) -> Self {
        Self { needs_approval, ..self }
    }

    /// Limits each call. The default is 5 minutes.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets where the output is cut, with a note to the model. The default is 64 KiB.
    pub fn max_output_bytes(self, max_output_bytes: usize) -> Self {
        Self { max_output_bytes, ..self }
    }

    /// What the model calls it by.
    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// What the model is told of it.
    pub fn definition(&self) -> &ToolDefinition {
        &self.definition
    }

    /// The arguments to run with, or what is wrong with them.
    pub(super) fn check(&self, arguments: &Value) -> Result<Value, String> {
        let arguments = match arguments {
            Value::Object(_) => arguments.clone(),
            // Providers stream nothing at all for a call without arguments.
            Value::Null => json!({}),
            Value::String(text) if text.is_empty() => json!({}),
            _ => return Err("they must be a JSON object".to_owned()),
        };
        self.action.check(&arguments).map(|()| arguments)
    }

    /// The output, or an error for the model to read, or a fatal one.
    pub(super) async fn run(
        &self,
        arguments: Value,
        invocation: Invocation,
    ) -> NodeResult<Result<String, String>> {
        match tokio::time::timeout(self.timeout, self.action.run(arguments, invocation)).await {
            Ok(Ok(output)) => Ok(Ok(self.shortened(output))),
            Ok(Err(error)) if error.is_fatal() => Err(error),
            Ok(Err(error)) => Ok(Err(self.shortened(error.to_string()))),
            Err(_) => {
                Ok(Err(format!("stopped after {:?}; it may have had an effect.", self.timeout)))
            }
        }
    }

    fn shortened(&self, text: String) -> String {
        if text.len() <= self.max_output_bytes {
            return text;
        }
        let (kept, cut) = text.split_at(text.floor_char_boundary(self.max_output_bytes));
        format!("{kept}\n[{} more bytes were cut]", cut.len())
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.name()).finish()
    }
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

struct Function<A, F, Fut> {
    input: OutputType<A>,
    function: F,
    future: PhantomData<fn() -> Fut>,
}

#[async_trait::async_trait]
impl<A, F, Fut, R> Action for Function<A, F, Fut>
where
    A: JsonSchema + DeserializeOwned,
    F: Fn(A, Invocation) -> Fut + Send + Sync,
    Fut: Future<Output = NodeResult<R>> + Send,
    R: Serialize,
{
    fn check(&self, arguments: &Value) -> Result<(), String> {
        self.input.decode(arguments.clone()).map(drop)
    }

    async fn run(&self, arguments: Value, invocation: Invocation) -> NodeResult<String> {
        let running = (self.function)(self.input.decode(arguments)?, invocation);
        Ok(match serde_json::to_value(running.await?)? {
            Value::String(text) => text,
            other => other.to_string(),
        })
    }
}
