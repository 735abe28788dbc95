//! Running one graph inside a node of another.

use std::sync::Arc;

use futures_core::future::BoxFuture;
use serde_json::json;

use super::{Context, Link, Outbox, Visit, Waiting, digest};
use crate::{
    Error, Graph, NodeError, NodeResult, Question, Status,
    engine::{Engine, Sink},
    graph::UpdateOf,
    progress::{Live, Position},
    record::{Bytes, Gate, Record},
    store::Records,
};

/// How deep calls may nest. Each level wraps the records of those below it.
const MAX_DEPTH: usize = 32;

impl<D> Context<D> {
    /// Runs the graph `Child` inside this thread, from `input`, and gives its final state.
    ///
    /// The child's steps are stored as it goes, so after a retry, an answer or a crash it continues
    /// where it was. Its questions become this thread's. So does its `#[pause]`, which is answered
    /// with the child's update, a map of its fields, or `()`. Calls nest up to 32 deep.
    pub fn call<Child: Graph>(
        &self,
        key: impl AsRef<str>,
        deps: impl Into<Arc<Child::Deps>>,
        input: UpdateOf<Child>,
    ) -> BoxFuture<'_, NodeResult<Child::State>> {
        Box::pin(self.visit.call::<Child>(key.as_ref().to_owned(), deps.into(), input))
    }
}

impl Visit {
    async fn call<C: Graph>(
        &self,
        key: String,
        deps: Arc<C::Deps>,
        input: UpdateOf<C>,
    ) -> NodeResult<C::State> {
        self.reserve(&key)?;
        if self.link.calls.len() >= MAX_DEPTH {
            return Err(NodeError::fatal(format!(
                "calls are nested past the limit of {MAX_DEPTH}"
            )));
        }
        match self.run_child::<C>(&key, deps, input).await {
            Ok(result) => result,
            Err(error @ (Error::Changed(_) | Error::Unreadable(_) | Error::BadAnswer { .. })) => {
                self.fault(error).await
            }
            Err(error) => {
                self.unreserve(&key);
                Err(NodeError::from_child(C::SHAPE.name, error))
            }
        }
    }

    async fn run_child<C: Graph>(
        &self,
        key: &str,
        deps: Arc<C::Deps>,
        input: UpdateOf<C>,
    ) -> Result<NodeResult<C::State>, Error> {
        let (outbox, inbox) = Outbox::new();
        let link = Link {
            root: Arc::clone(&self.link.root),
            outbox,
            shape: C::SHAPE,
            scope: digest(&self.fresh_path(key)),
            is_timed: self.link.is_timed || self.with(|ledger| ledger.has_timeout),
            calls: self.link.calls.iter().cloned().chain([key.to_owned()]).collect(),
        };
        let stored = self.load_child::<C>(key)?;
        let is_new = stored.is_none();
        let sink = Sink::Parent { visit: self, key };
        let mut child =
            Engine::new(stored.unwrap_or_else(Live::new), Some(deps), link, inbox, sink);
        if is_new {
            self.busy(
                self.keep(key, &crate::codec::encode(C::SHAPE.name).map_err(Error::damaged)?),
            )
            .await;
            child.create()?;
            self.busy(child.start(input)).await?;
        }
        loop {
            self.busy(async {
                child.wake().await?;
                child.drive().await
            })
            .await?;
            let progress = &child.live.progress;
            if progress.status() == Status::Done {
                return Ok(Ok(Arc::unwrap_or_clone(child.live.copies.state)));
            } else if let Position::Node(name, Gate::Held) = &progress.position {
                let node = name.as_str().to_owned();
                let prompt = json!({ "graph": C::SHAPE.name, "node": node, "state": serde_json::to_value(&child.live.copies.state).ok() });
                let update = match self
                    .question(&format!("{key}/pause/{}", progress.arrival), prompt)
                {
                    Ok(question) => {
                        let question = Question { key: node.clone(), node, item: None, ..question };
                        let copies = &child.live.copies;
                        self.ask(question, |update| {
                            copies.try_on_copy(update).map_err(|error| error.to_string())
                        })
                        .await
                    }
                    Err(error) => Err(error),
                };
                match update {
                    Ok(update) => self.busy(child.resume(update)).await?,
                    Err(error) => return Ok(Err(error)),
                }
            } else {
                let questions = progress.work.questions.all().to_vec();
                self.wait(Waiting { questions, deadline: progress.work.next_deadline() }).await;
            }
        }
    }

    /// The child as it was stored. Its graph's name is kept as the key's value.
    fn load_child<C: Graph>(&self, key: &str) -> Result<Option<Live<C>>, Error> {
        let stored = self.with(|ledger| {
            ledger.journal.values.get(key).cloned().zip(ledger.journal.children.get(key).cloned())
        });
        let Some((graph, log)) = stored else { return Ok(None) };
        let graph: String = crate::codec::decode(&graph).map_err(Error::damaged)?;
        if !C::SHAPE.goes_by(&graph) {
            return Err(self.retyped("child", key, format_args!("it was `{graph}`")));
        }
        let in_child = |error| match error {
            Error::Changed(what) => Error::Changed(format!("in the child `{graph}`, {what}")),
            other => other,
        };
        let (live, _) =
            Live::<C>::replay(log.iter().map(|record| &**record), None).map_err(in_child)?;
        live.progress.check_position().map_err(in_child)?;
        Ok(Some(live))
    }

    /// Stores a child's records in this visit, and returns once they are durable.
    pub(crate) async fn keep_child(&self, key: &str, records: &Records) {
        let records: Vec<_> = records.iter().map(Bytes).collect();
        self.with(|ledger| ledger.journal.extend_child(key, &records));
        self.store(self.link.outbox.send(&Record::Child { task: self.place.task, key, records }))
            .await;
    }
}
