//! A loaded thread: its progress and its state, and when to write them down whole.

use serde::{Serialize, Serializer};

use super::{Progress, copies::Copies};
use crate::{
    Error, Graph, State, Update, codec,
    error::Result,
    graph::UpdateOf,
    record::{Cause, Record},
};

/// A log shorter than this loads quickly whatever it holds.
const SMALL_LOG_BYTES: usize = 32 << 10;

pub(crate) struct Live<G: Graph> {
    pub(crate) progress: Progress<G>,
    pub(crate) copies: Copies<G::State>,
    /// The size of the latest base and the records since: what loading reads.
    pub(crate) load_bytes: usize,
    /// The `load_bytes` at which a new base is next considered.
    reconsider_at: usize,
    /// The base predates a field. Its first value is pinned down by writing another.
    base_lacks_field: bool,
}

impl<G: Graph> Live<G> {
    pub(crate) fn new() -> Self {
        Self {
            progress: Progress::new(),
            copies: Copies::new(),
            load_bytes: 0,
            reconsider_at: SMALL_LOG_BYTES,
            base_lacks_field: false,
        }
    }

    /// Replays a log that starts with a base, up to step `until`. Also gives the records used.
    pub(crate) fn replay<'a>(
        log: impl Iterator<Item = &'a [u8]>,
        until: Option<u64>,
    ) -> Result<(Self, usize)> {
        let (mut live, mut used) = (Self::new(), 0);
        for bytes in log {
            let record = Record::read(bytes)?;
            match &record {
                Record::Base(base) => {
                    let fields = decode_update::<G>(base.state.0)?;
                    live = Self::new();
                    live.base_lacks_field = fields.replaced().count() < G::State::FIELDS.len();
                    live.reconsider_at = SMALL_LOG_BYTES.max(2 * bytes.len());
                    live.copies.merge(fields)?;
                }
                _ if used == 0 => return Err(Error::damaged("the log does not start with a base")),
                Record::Step(step) if step.cause == Cause::Block => {
                    for (_, _, update) in live.progress.work.updates() {
                        live.copies.merge(decode_update::<G>(update)?)?;
                    }
                }
                Record::Step(step) => live.copies.merge(decode_update::<G>(step.update.0)?)?,
                _ => {}
            }
            live.progress.apply(&record)?;
            live.load_bytes += bytes.len();
            used += 1;
            if until == Some(live.progress.step) {
                break;
            }
        }
        if used == 0 { Err(Error::damaged("the log is empty")) } else { Ok((live, used)) }
    }

    /// A base record for the thread as it stands, without its stored work.
    pub(crate) fn base(&self, previous: Option<u64>) -> Result<Vec<u8>> {
        let mut state = Vec::new();
        codec::write(&AsUpdate(&*self.copies.state), &mut state)
            .map_err(|error| Error::unstorable("the state", error))?;
        Ok(Record::Base(Box::new(self.progress.to_base(previous, &state))).to_bytes())
    }

    /// A new base, if it would at least halve what loading reads.
    ///
    /// A state that only grows is as large as its log and never gets one. The state is measured
    /// only when the log has doubled, so the cost per step is constant.
    #[inline]
    pub(crate) fn base_if_worthwhile(&mut self, previous: u64) -> Option<Vec<u8>> {
        if !(self.load_bytes >= self.reconsider_at || self.base_lacks_field)
            || !self.progress.fits_in_base()
        {
            return None;
        }
        let required = std::mem::take(&mut self.base_lacks_field);
        let base = self
            .base(Some(previous))
            .ok()
            .filter(|base| required || 2 * base.len() <= self.load_bytes);
        // The log is the truth: a state that would not read back whole just goes without a base.
        let base = base.filter(|base| Self::check_base(base).is_ok());
        self.load_bytes = base.as_ref().map_or(self.load_bytes, Vec::len);
        self.reconsider_at = SMALL_LOG_BYTES.max(2 * self.load_bytes);
        base
    }

    /// Loads a base that is about to be written, to be sure that it can be.
    pub(crate) fn check_base(base: &[u8]) -> Result<Self> {
        match Self::replay(std::iter::once(base), None) {
            Ok((live, _)) => Ok(live),
            Err(Error::Changed(reason)) => {
                Err(Error::unstorable("the state, as it cannot be read back", reason))
            }
            Err(error) => Err(error),
        }
    }
}

/// A stored update, as today's state type reads it.
pub(crate) fn decode_update<G: Graph>(bytes: &[u8]) -> Result<UpdateOf<G>> {
    if bytes.is_empty() {
        return Ok(Default::default());
    }
    codec::decode(bytes).map_err(|error| Error::Changed(error.to_string()))
}

struct AsUpdate<'a, S>(&'a S);

impl<S: State> Serialize for AsUpdate<'_, S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        self.0.serialize_as_update(serializer)
    }
}
