//! Replies as Rust types.

use std::marker::PhantomData;

use graph_runtime::{Context, NodeError, NodeResult};
use schemars::{JsonSchema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Finish, Llm, Message, Request};

pub(super) const DEFAULT_REPAIRS: u32 = 2;
const MAX_PROBLEMS: usize = 5;

/// The JSON Schema of `T`, in the form that models take best: draft 7, with references inlined
/// where the type is not recursive. Doc comments become descriptions.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    // Providers refuse formats that only schemars knows, such as `uint8`.
    let settings = settings.with_transform(RecursiveTransform(|schema: &mut schemars::Schema| {
        let format = schema.get("format").and_then(Value::as_str).unwrap_or_default();
        if ["int", "uint", "float", "double"].iter().any(|number| format.starts_with(number)) {
            schema.remove("format");
        }
    }));
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// A Rust type as a contract with a model: the schema to send, and the check of what comes back.
pub struct OutputType<T> {
    schema: Value,
    validator: jsonschema::Validator,
    output: PhantomData<fn() -> T>,
}

impl<T: JsonSchema + DeserializeOwned> OutputType<T> {
    /// Fails if the type's schema is not valid, as with a broken `pattern`.
    pub fn new() -> NodeResult<Self> {
        let schema = schema_of::<T>();
        let validator = jsonschema::draft7::new(&schema).map_err(|error| {
            NodeError::fatal(format!("the schema of {} is invalid: {error}", T::schema_name()))
        })?;
        Ok(Self { schema, validator, output: PhantomData })
    }

    /// What [`schema_of`] gives for the type.
    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// Checks `value` against the schema, ranges and lengths included, and decodes it.
    /// The error is worded for the model to act on.
    pub fn decode(&self, value: Value) -> Result<T, String> {
        let problems: Vec<_> = (self.validator.iter_errors(&value).take(MAX_PROBLEMS))
            .map(|error| match error.instance_path().as_str() {
                "" => error.masked().to_string(),
                path => format!("{path}: {}", error.masked()),
            })
            .collect();
        if !problems.is_empty() {
            return Err(problems.join("; "));
        }
        serde_json::from_value(value).map_err(|error| error.to_string())
    }

    /// Like [`decode`](Self::decode), from JSON text that may be inside a Markdown code fence.
    pub fn parse(&self, text: &str) -> Result<T, String> {
        let text = text.trim();
        let fenced =
            text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
        let json = fenced.map_or(text, |(_language, json)| json);
        self.decode(serde_json::from_str(json).map_err(|error| format!("it is not JSON: {error}"))?)
    }
}

impl Llm {
    /// Sets how often a reply that does not fit its type is sent back. The default is 2.
    pub fn repairs(mut self, repairs: u32) -> Self {
        self.repairs = repairs;
        self
    }

    /// The model's reply as a `T`, which providers want to be a struct.
    ///
    /// A reply that breaks the type's schema goes back to the model with the reason, as often as
    /// [`repairs`](Self::repairs) allows. No tokens are emitted.
    ///
    /// ```
    /// use graph_agents::model::{Llm, ScriptedModel};
    /// use graph_runtime::prelude::*;
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Verdict {
    ///     #[schemars(range(max = 10))]
    ///     score: u8,
    /// }
    ///
    /// # #[tokio::main] async fn main() -> NodeResult<()> {
    /// let llm = Llm::new(ScriptedModel::new([r#"{"score": 11}"#, r#"{"score": 9}"#]));
    /// let verdict: Verdict = llm.typed(&Context::test(()), "Score this draft.").await?;
    /// assert_eq!(verdict.score, 9);
    /// # Ok(()) }
    /// ```
    pub async fn typed<T: JsonSchema + DeserializeOwned>(
        &self,
        cx: &Context<impl Send + Sync>,
        request: impl Into<Request>,
    ) -> NodeResult<T> {
        self.typed_checked(cx, request, |_| Ok(())).await
    }

    /// Like [`typed`](Self::typed), with a rule of your own, whose error goes back to the model.
    pub async fn typed_checked<T: JsonSchema + DeserializeOwned>(
        &self,
        cx: &Context<impl Send + Sync>,
        request: impl Into<Request>,
        check: impl Fn(&T) -> Result<(), String>,
    ) -> NodeResult<T> {
        let output = OutputType::<T>::new()?;
        let mut request = with_schema(request.into(), output.schema());
        let mut repairs = 0;
        loop {
            let reply = self.call(cx, &request, false).await?;
            let text = reply.message.text();
            let problem = match output.parse(&text).and_then(|value| check(&value).map(|()| value))
            {
                Ok(value) if reply.finish == Finish::Complete => return Ok(value),
                Err(problem) if reply.finish == Finish::Complete => problem,
                _ => "it was cut off at the token limit, so it must be shorter".to_owned(),
            };
            if repairs == self.repairs {
                let (name, attempts) = (T::schema_name(), repairs + 1);
                return Err(format!(
                    "the model gave no valid {name} in {attempts} attempts: {problem}"
                )
                .into());
            }
            repairs += 1;
            // Providers refuse an empty message, and a cut-off one may have filled the context.
            if reply.finish == Finish::Complete && !text.trim().is_empty() {
                request.messages.push(Message::assistant(text));
            }
            request = request.user(format!(
                "Your reply was refused: {problem}. Reply again, with the JSON only."
            ));
        }
    }
}

/// Local servers only constrain sampling by the schema. To be read, it must be in the prompt too.
fn with_schema(mut request: Request, schema: &Value) -> Request {
    let instruction = format!("Reply with JSON only, following this JSON Schema: {schema}");
    match request.messages.first_mut() {
        // Many chat templates allow only one system message.
        Some(first) if first.role == super::Role::System => {
            *first = Message::system(format!("{}\n\n{instruction}", first.text()));
        }
        _ => request.messages.insert(0, Message::system(instruction)),
    }
    request.schema = Some(schema.clone());
    request
}
