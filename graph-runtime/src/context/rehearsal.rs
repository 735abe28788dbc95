//! Calling a node from a test, with no runner.

use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde_json::Value;

use super::{Context, Link, Outbox, Place, Root, Visit, link::Rehearsal};
use crate::{
    MemoryStore, Store, clock,
    graph::{Node, Shape},
    lock,
};

const NODE_UNDER_TEST: Shape = Shape {
    name: "test",
    aliases: &[],
    docs: "",
    nodes: &[Node {
        name: "test",
        docs: "",
        pause: false,
        limit: None,
        restarts: &[],
        approved_by: None,
        block: None,
        attributes: &[],
    }],
    edges: &[],
    blocks: &[],
};

impl<D> Context<D> {
    /// A context for one call of a node from a test.
    ///
    /// Steps and children run, `memory` starts empty, `sleep` returns at once, and a question
    /// without a [`with_answer`](Self::with_answer) is an error (for `ask_within`, `None`).
    pub fn test(deps: D) -> Self {
        let store: Arc<dyn Store> = Arc::new(MemoryStore::new());
        let (outbox, _) = Outbox::new();
        let root = Root {
            thread: "test".into(),
            store: Arc::downgrade(&store),
            writer: None,
            outbox: outbox.clone(),
            reporter: None,
            meters: Mutex::default(),
            rehearsal: Some(Rehearsal {
                _store: store,
                answers: Mutex::default(),
                emitted: Mutex::default(),
            }),
        };
        let scope = clock::random().to_string();
        let link = Link {
            root: Arc::new(root),
            outbox,
            shape: &NODE_UNDER_TEST,
            scope,
            calls: Arc::default(),
            is_timed: false,
        };
        Self::new(Arc::new(deps), Visit::new(Arc::new(link), Place::default(), None, None))
    }

    /// Makes a [`test`](Self::test) context answer the question with this key.
    ///
    /// # Panics
    ///
    /// If `answer` cannot be written as JSON.
    #[must_use]
    pub fn with_answer(self, key: &str, answer: impl Serialize) -> Self {
        if let Some(rehearsal) = &self.visit.link.root.rehearsal {
            lock(&rehearsal.answers).insert(key.to_owned(), serde_json::json!(answer));
        }
        self
    }

    /// What the node has emitted to a [`test`](Self::test) context.
    pub fn emitted(&self) -> Vec<Value> {
        let rehearsal = self.visit.link.root.rehearsal.as_ref();
        rehearsal.map(|rehearsal| lock(&rehearsal.emitted).clone()).unwrap_or_default()
    }
}
