//! The records of a thread's log. `docs/format.md` describes the bytes.
//!
//! Fields are stored by position, so any change here is a new format. Nodes, fields and reducers
//! are stored by name.

use rmp::encode::{ValueWriteError, write_bin, write_str, write_uint};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Error, clock, error::Result};

/// The first byte of every record.
const FORMAT: u8 = 1;

/// One change to a thread. A `task` is an item or a branch of a block, or 0 at a plain node.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Record<'a> {
    /// The whole thread, from which loading can start.
    Base(#[serde(borrow)] Box<Base<'a>>),
    /// An update and the next position, together.
    Step(Step<'a>),
    /// A task failed or, with no `task`, an edge or a merge.
    Fail { at: u64, task: Option<usize>, node: Option<&'a str>, error: &'a str },
    /// Tasks whose deadline has come go on and, with `retry`, whatever failed.
    Wake { at: u64, retry: bool },
    /// A task of a block finished one node. `error` is what its fallback stood in for.
    Stage { task: usize, node: &'a str, output: Staged<'a>, error: Option<&'a str> },
    /// A `step`'s value, or a deadline.
    Value { task: usize, key: &'a str, value: Bytes<'a> },
    /// Records of a child graph's own log.
    Child { task: usize, key: &'a str, records: Vec<Bytes<'a>> },
    /// A task is suspended. Its questions are given as a change, to keep the log linear.
    Wait {
        at: u64,
        task: usize,
        opened: Vec<Asked<'a>>,
        closed: Vec<&'a str>,
        deadline: Option<u64>,
    },
    /// The answer to an open question, which may be a child's.
    Answer { at: u64, id: &'a str, value: Bytes<'a> },
    /// An attempt failed, and another follows.
    Retry { error: &'a str },
    /// An amount was added to a meter.
    Meter { name: &'a str, amount: u64 },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Base<'a> {
    pub(crate) at: u64,
    /// The number of the base before this one.
    pub(crate) previous: Option<u64>,
    pub(crate) step: u64,
    /// The step at which the thread came to its position.
    pub(crate) arrival: u64,
    pub(crate) restarts: u64,
    pub(crate) last: Option<&'a str>,
    pub(crate) position: Target<'a>,
    pub(crate) visits: Vec<(&'a str, u64)>,
    pub(crate) limit_hit: Option<&'a str>,
    pub(crate) meters: Vec<(&'a str, u64)>,
    /// The update that replaces every field.
    pub(crate) state: Bytes<'a>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Step<'a> {
    pub(crate) at: u64,
    pub(crate) cause: Cause,
    pub(crate) node: Option<&'a str>,
    /// Empty for no update. A block's updates are those of its `Stage` records.
    pub(crate) update: Bytes<'a>,
    /// What a fallback stood in for.
    pub(crate) error: Option<&'a str>,
    pub(crate) limit_hit: Option<&'a str>,
    /// `None` leaves the position and its stored work as they are.
    pub(crate) to: Option<Target<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Cause {
    Input,
    Node,
    Block,
    /// An edge was followed again.
    Route,
    Resume,
    Edit,
    Restart,
    Cancel,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Target<'a> {
    /// The edge out of the last node is yet to be followed.
    Edge,
    Node(&'a str, Gate),
    /// Back at this pause, because what was approved there has changed. It is no new visit.
    Back(&'a str),
    /// Every lane's nodes, and the lanes that run.
    Branches(Vec<Vec<&'a str>>, Vec<usize>),
    /// The stages, and the items.
    Items(Vec<&'a str>, Vec<Bytes<'a>>),
    End,
    Cancelled,
}

/// Whether a pause stands before a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Gate {
    Open,
    Held,
    Passed,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Staged<'a> {
    /// The next stage's item.
    Item(#[serde(borrow)] Bytes<'a>),
    /// An update, with more of the branch to come.
    Update(Bytes<'a>),
    /// The update that ends the task.
    Last(Bytes<'a>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Asked<'a> {
    pub(crate) id: &'a str,
    pub(crate) key: &'a str,
    pub(crate) node: &'a str,
    pub(crate) item: Option<usize>,
    pub(crate) deadline: Option<u64>,
    pub(crate) prompt: Bytes<'a>,
}

/// A user's value, already encoded.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(transparent)]
pub(crate) struct Bytes<'a>(pub(crate) &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl<'a> Record<'a> {
    /// A step that a caller takes, and that follows no edge.
    pub(crate) fn command(cause: Cause, update: &'a [u8], to: Option<Target<'a>>) -> Self {
        let (at, update) = (clock::now_ms(), Bytes(update));
        Self::Step(Step { at, cause, node: None, update, error: None, limit_hit: None, to })
    }

    #[inline]
    pub(crate) fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(FORMAT);
        match *self {
            Self::Step(Step {
                at,
                cause: Cause::Node,
                node: Some(node),
                update,
                error: None,
                limit_hit: None,
                to: Some(Target::Node(next, Gate::Open)),
            }) => write_plain_step(bytes, at, node, update, next).ok(),
            _ => rmp_serde::encode::write(bytes, self).ok(),
        }
        .expect("a record holds only numbers, text and bytes");
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(64);
        self.write(&mut bytes);
        bytes
    }

    pub(crate) fn read(bytes: &'a [u8]) -> Result<Self> {
        match bytes {
            [FORMAT, rest @ ..] => {
                let mut deserializer = rmp_serde::Deserializer::from_read_ref(rest);
                deserializer.set_max_depth(16);
                Self::deserialize(&mut deserializer).map_err(Error::damaged)
            }
            [format, ..] if *format > FORMAT => Err(Error::Unreadable(format!(
                "it is in record format {format} and this version reads format {FORMAT}; upgrade graph-runtime"
            ))),
            _ => Err(Error::damaged("it has no format byte")),
        }
    }
}

/// What serde writes for a step from one node to the next, in a third of the time.
#[inline]
fn write_plain_step(
    bytes: &mut Vec<u8>,
    at: u64,
    node: &str,
    update: Bytes<'_>,
    next: &str,
) -> Result<(), ValueWriteError> {
    bytes.extend_from_slice(b"\x81\xa4Step\x97");
    write_uint(bytes, at)?;
    bytes.extend_from_slice(b"\xa4Node");
    write_str(bytes, node)?;
    write_bin(bytes, update.0)?;
    bytes.extend_from_slice(b"\xc0\xc0\x81\xa4Node\x92");
    write_str(bytes, next)?;
    bytes.extend_from_slice(b"\xa4Open");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_step_has_the_bytes_that_serde_gives() {
        for size in [0, 1, 31, 32, 255, 256, 70_000] {
            let text = "n".repeat(size);
            let record = Record::Step(Step {
                at: (size as u64).pow(3),
                cause: Cause::Node,
                node: Some(&text),
                update: Bytes(text.as_bytes()),
                error: None,
                limit_hit: None,
                to: Some(Target::Node("next", Gate::Open)),
            });
            assert_eq!(record.to_bytes()[1..], rmp_serde::to_vec(&record).unwrap());
        }
    }
}
