//! From a record to the store.

use std::borrow::Cow;

use super::Engine;
use crate::{
    Graph,
    context::{Letter, Visit},
    error::Result,
    events::Report,
    progress::{Name, Progress},
    record::Record,
    store::{Head, Writer},
};

/// Where an engine's records go.
pub(crate) enum Sink<'a> {
    Store {
        writer: &'a dyn Writer,
        head: Head,
    },
    /// Into the visit of the node that called this graph.
    Parent {
        visit: &'a Visit,
        key: &'a str,
    },
}

impl<G: Graph> Engine<'_, G> {
    /// Applies a record, and queues it for the next [`commit`](Self::commit).
    #[inline]
    pub(super) fn record(&mut self, record: &Record<'_>) -> Result<()> {
        self.pending.push_with(|bytes| record.write(bytes));
        self.live.progress.apply(record)
    }

    /// Records what a node has sent.
    pub(super) fn open(&mut self, letter: Option<Letter>) -> Result<()> {
        let Letter { record: bytes, receipt } =
            letter.expect("the engine holds an outbox of its own");
        let record = Record::read(&bytes)?;
        self.offer.take_if(|_| matches!(record, Record::Answer { .. }));
        self.pending.push(&bytes);
        self.receipts.extend(receipt);
        self.live.progress.apply(&record)
    }

    #[inline]
    pub(super) fn read_inbox(&mut self) -> Result<()> {
        // Asking is much cheaper than trying, and most nodes send nothing.
        while !self.inbox.is_empty()
            && let Ok(letter) = self.inbox.try_recv()
        {
            self.open(Some(letter))?;
        }
        Ok(())
    }

    /// Makes everything recorded durable, in one append.
    pub(super) async fn commit(&mut self) -> Result<()> {
        self.read_inbox()?;
        if self.pending.is_empty() {
            return Ok(());
        }
        match &mut self.sink {
            Sink::Parent { visit, key } => {
                visit.keep_child(key, &self.pending).await;
                self.pending.clear();
            }
            Sink::Store { writer, head } => {
                self.live.load_bytes += self.pending.byte_len();
                if !self.tainted
                    && let Some(base) = self.live.base_if_worthwhile(head.base)
                {
                    head.base = head.end + self.pending.len() as u64;
                    self.pending.push(&base);
                }
                head.end += self.pending.len() as u64;
                summarize(&self.live.progress, head);
                writer.append(&self.pending, head).await?;
                self.pending.clear();
                if let Some(reporter) = &self.link.root.reporter
                    && self.offer.is_none()
                    && std::mem::take(&mut self.announce_acceptance)
                {
                    reporter.send(Report::Accepted(head.step)).await;
                }
            }
        }
        if !self.receipts.is_empty() && !self.has_stopped() {
            for receipt in self.receipts.drain(..) {
                let _ = receipt.send(());
            }
        }
        Ok(())
    }

    /// Whether `live` is exactly what the store holds.
    pub(crate) fn matches_store(&self) -> bool {
        !self.tainted && self.pending.is_empty()
    }
}

/// Brings the part of a head that listings show up to date.
#[inline]
pub(crate) fn summarize<G: Graph>(progress: &Progress<G>, head: &mut Head) {
    head.status = progress.status();
    head.step = progress.step;
    head.updated_ms = progress.at;
    head.due_ms = progress.work.next_deadline();
    head.next = progress.position.name().map(|name| match name {
        Name::Known(node) => Cow::Borrowed(node.name()),
        Name::Gone(name) => Cow::Owned(name.to_string()),
    });
}
