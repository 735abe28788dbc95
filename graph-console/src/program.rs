//! A [`Console`](crate::Console) without its types, so that the rest is compiled only once.

use std::sync::Arc;

use clap::ArgMatches;
use graph_runtime::{Store, graph::Shape, state::Field};
use serde_json::{Value, json};

use crate::{
    failure::Outcome,
    ops::{Threads, Writes},
    options::{Flags, Options},
    triggers::Rule,
};

pub(crate) type ReadInput =
    Box<dyn Fn(&ArgMatches, &Options) -> anyhow::Result<Value> + Send + Sync>;
type Bind = Box<dyn Fn(Arc<dyn Store>) -> Box<dyn Threads> + Send + Sync>;

/// One graph, and how it is operated.
pub(crate) struct Program {
    pub(crate) name: String,
    pub(crate) about: String,
    pub(crate) shape: &'static Shape,
    pub(crate) fields: &'static [Field],
    /// The state before any input.
    pub(crate) first_state: Value,
    pub(crate) document: Option<String>,
    pub(crate) can_reject: bool,
    pub(crate) options: Flags,
    pub(crate) input: Option<(Flags, ReadInput)>,
    /// Says whether the writes fit the state.
    pub(crate) check: fn(&Writes) -> Outcome<()>,
    pub(crate) bind: Bind,
    pub(crate) triggers: Vec<Rule>,
}

impl Program {
    /// What a page needs to know before it shows any thread.
    pub(crate) fn describe(&self) -> Value {
        json!({
            "name": self.name,
            "about": self.about,
            "shape": self.shape,
            "fields": self.fields,
            "first_state": self.first_state,
            "review": { "document": self.document, "can_reject": self.can_reject },
            "mermaid": self.shape.mermaid(),
            "dot": self.shape.dot(),
            "triggers": self.triggers.iter().map(Rule::describe).collect::<Vec<_>>(),
        })
    }

    /// A few words that tell this thread from others: its first text that is not the default.
    pub(crate) fn title(&self, state: &Value) -> Option<String> {
        let written =
            self.fields.iter().filter(|field| state[field.name] != self.first_state[field.name]);
        let text = written.filter_map(|field| state[field.name].as_str()).next()?;
        Some(crate::text::excerpt(text, 120))
    }
}
