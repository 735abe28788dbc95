//! How a program declares a trigger.

use std::{marker::PhantomData, time::Duration};

use graph_runtime::{Graph, graph::UpdateOf};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::timetable::Timetable;
use crate::{
    failure::{Code, Outcome},
    ops::{Host, Writes},
};

/// Starts threads of the graph `G` while `serve` runs.
///
/// Its name begins the id of each thread that it starts. It takes ASCII letters, digits, `-` and
/// `_`. `serve` refuses to start if a trigger's name, schedule or secret is wrong.
#[must_use = "a trigger does nothing until it is given to `Console::trigger`"]
pub struct Trigger<G> {
    rule: Rule,
    graph: PhantomData<G>,
}

type Input = Box<dyn Fn(Value) -> anyhow::Result<Option<Value>> + Send + Sync>;

pub(crate) struct Rule {
    pub(crate) name: String,
    pub(super) kind: Kind,
    /// From a webhook's body or a finished thread's state to an update, or to nothing to do.
    input: Input,
}

pub(super) enum Kind {
    Time(Result<Timetable, String>),
    Webhook {
        secret_variable: Option<String>,
    },
    /// The name of the graph's enum.
    After(&'static str),
    Until {
        max_turns: u32,
    },
}

impl<G: Graph> Trigger<G> {
    fn new<T: DeserializeOwned>(
        name: &str,
        kind: Kind,
        input: impl Fn(T) -> Option<UpdateOf<G>> + Send + Sync + 'static,
    ) -> Self {
        let input: Input = Box::new(move |payload| {
            let update = input(
                serde_path_to_error::deserialize(payload)
                    .map_err(|error| anyhow::anyhow!("{error}"))?,
            );
            Ok(update.map(serde_json::to_value).transpose()?)
        });
        Self { rule: Rule { name: name.to_owned(), kind, input }, graph: PhantomData }
    }

    fn timed(
        name: &str,
        timetable: Result<Timetable, String>,
        input: impl Fn() -> UpdateOf<G> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Kind::Time(timetable), move |_: Value| Some(input()))
    }

    /// Starts a thread at each time that the cron `pattern` matches, such as `"0 7 * * MON-FRI"`.
    ///
    /// `zone` is a name such as `"Europe/Oslo"` or `"UTC"`, or `"local"` for the machine's own.
    /// A tick is skipped while the previous one's thread is still running or sleeping. Of the ticks
    /// that pass while no server runs, the latest fires when one starts.
    pub fn cron(
        name: &str,
        pattern: &str,
        zone: &str,
        input: impl Fn() -> UpdateOf<G> + Send + Sync + 'static,
    ) -> Self {
        Self::timed(name, Timetable::cron(pattern, zone), input)
    }

    /// Like [`cron`](Self::cron), at each `interval` from the first time that a server ran.
    pub fn every(
        name: &str,
        interval: Duration,
        input: impl Fn() -> UpdateOf<G> + Send + Sync + 'static,
    ) -> Self {
        Self::timed(name, Timetable::every(interval), input)
    }

    /// Starts a thread for each `POST /api/triggers/NAME` whose JSON body `input` finds of interest.
    ///
    /// The sender needs the server's token. A repeated delivery id starts nothing new.
    pub fn webhook<T: DeserializeOwned>(
        name: &str,
        input: impl Fn(T) -> Option<UpdateOf<G>> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Kind::Webhook { secret_variable: None }, input)
    }

    /// Like [`webhook`](Self::webhook), for a sender that should not have the server's token.
    ///
    /// It signs each body as GitHub does, with the secret in the environment variable `variable`.
    pub fn signed_webhook<T: DeserializeOwned>(
        name: &str,
        variable: &str,
        input: impl Fn(T) -> Option<UpdateOf<G>> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Kind::Webhook { secret_variable: Some(variable.to_owned()) }, input)
    }

    /// Starts a thread when one of the graph `H` reaches its end, if `input` gives an update.
    ///
    /// `H` is this graph, or one that shares its server through [`Console::with`](crate::Console::with).
    pub fn after<H: Graph>(
        name: &str,
        input: impl Fn(&H::State) -> Option<UpdateOf<G>> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Kind::After(H::SHAPE.name), move |state: H::State| input(&state))
    }

    /// Gives a thread that has reached its end another turn, until `is_met` holds for its state or
    /// it has taken `max_turns` in all.
    pub fn until(
        name: &str,
        max_turns: u32,
        is_met: impl Fn(&G::State) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Kind::Until { max_turns }, move |state: G::State| {
            (!is_met(&state)).then(Default::default)
        })
    }

    pub(crate) fn into_rule(self) -> Rule {
        self.rule
    }
}

impl Rule {
    pub(super) fn input(&self, payload: Value) -> Outcome<Option<Writes>> {
        let update = (self.input)(payload).map_err(|error| Code::Invalid.because(error))?;
        Ok(update.map(Writes::from))
    }

    #[cfg(feature = "temporal")]
    pub(crate) fn is_timed(&self) -> bool {
        matches!(self.kind, Kind::Time(_))
    }

    /// The secret that a webhook's bodies are signed with.
    pub(crate) fn secret(&self) -> Option<String> {
        let Kind::Webhook { secret_variable: Some(variable) } = &self.kind else { return None };
        std::env::var(variable).ok().filter(|secret| !secret.is_empty())
    }

    /// Says why a server could not fire it.
    pub(crate) fn check(&self, host: &Host) -> Outcome<()> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        let fault = match &self.kind {
            _ if !(1..=64).contains(&self.name.len()) || !self.name.chars().all(is_plain) => {
                "its name must be 1 to 64 ASCII letters, digits, `-` or `_`".to_owned()
            }
            Kind::Time(Err(fault)) => fault.clone(),
            Kind::Time(Ok(timetable))
                if let Err(fault) = timetable.next(jiff::Timestamp::now()) =>
            {
                fault
            }
            Kind::Webhook { secret_variable: Some(variable) } if self.secret().is_none() => {
                format!("set {variable} to the secret that its sender signs with")
            }
            Kind::After(graph) if host.service(graph).is_none() => {
                format!(
                    "it follows `{graph}`, which this program lacks; add it with `Console::with`"
                )
            }
            _ => return Ok(()),
        };
        Err(Code::Invalid.because(format_args!("the trigger {:?} cannot fire: {fault}", self.name)))
    }

    pub(crate) fn describe(&self) -> Value {
        let (kind, when) = match &self.kind {
            Kind::Time(Ok(timetable)) => ("time", timetable.to_string()),
            Kind::Time(Err(fault)) => ("time", format!("never: {fault}")),
            Kind::Webhook { .. } => ("webhook", format!("on POST /api/triggers/{}", self.name)),
            Kind::After(graph) => ("after", format!("when a thread of {graph} ends")),
            Kind::Until { max_turns } => {
                ("until", format!("until its goal is met, for at most {max_turns} turns"))
            }
        };
        json!({ "name": self.name, "kind": kind, "when": when })
    }
}
