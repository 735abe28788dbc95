//! The functions that a program supplies, and what stands in for those that it does not.

use futures::future::BoxFuture;
use graph_runtime::{Graph, Snapshot, State, Update, graph::UpdateOf};
use serde_json::json;

use crate::{
    failure::{Code, Outcome},
    ops::Writes,
    options::Options,
};

const APPROVED: &str = "approved";
const FEEDBACK: &str = "feedback";

type Build<D> =
    Box<dyn Fn(&Options) -> anyhow::Result<BoxFuture<'static, anyhow::Result<D>>> + Send + Sync>;
type OfState<S, T> = Box<dyn Fn(&S) -> T + Send + Sync>;
type Reject<S, U> = Box<dyn Fn(&S, &str) -> U + Send + Sync>;
type Progress<G, S> = Box<dyn Fn(G, &S) -> Option<String> + Send + Sync>;

pub(crate) struct Hooks<G: Graph> {
    pub(super) services: Build<G::Deps>,
    pub(crate) summary: Option<OfState<G::State, String>>,
    pub(crate) approve: Option<OfState<G::State, UpdateOf<G>>>,
    pub(crate) reject: Option<Reject<G::State, UpdateOf<G>>>,
    pub(crate) progress: Option<Progress<G, G::State>>,
}

impl<G: Graph> Hooks<G> {
    pub(crate) fn new(services: Build<G::Deps>) -> Self {
        Self { services, summary: None, approve: None, reject: None, progress: None }
    }

    pub(crate) fn can_reject(&self) -> bool {
        self.reject.is_some() || Self::has(APPROVED)
    }

    /// The edits, and then what an approval writes or, given feedback, a rejection.
    pub(super) fn verdict(
        &self,
        seen: Snapshot<G>,
        edits: &Writes,
        feedback: Option<&str>,
    ) -> Outcome<UpdateOf<G>> {
        let edits: UpdateOf<G> = edits.decode()?;
        let edited = || -> Outcome<G::State> {
            let mut state = seen.into_state();
            state.merge(edits.clone()).map_err(graph_runtime::Error::Merge)?;
            Ok(state)
        };
        let verdict = match (feedback, &self.approve, &self.reject) {
            (None, Some(approve), _) => approve(&edited()?),
            (None, None, _) if Self::has(APPROVED) => Self::approved(true)?,
            (None, None, _) => UpdateOf::<G>::default(),
            (Some(feedback), _, Some(reject)) => reject(&edited()?, feedback),
            (Some(feedback), _, None) if Self::has(APPROVED) => {
                Self::approved(false)?.then(Self::feedback(feedback)?)
            }
            (Some(_), _, None) => {
                return Err(
                    Code::Conflict.because("this graph has no way to reject; `cancel` the thread")
                );
            }
        };
        Ok(edits.then(verdict))
    }

    fn has(field: &str) -> bool {
        G::State::FIELDS.iter().any(|known| known.name == field)
    }

    fn approved(approved: bool) -> Outcome<UpdateOf<G>> {
        Writes::default().set(APPROVED, approved.into()).decode()
    }

    /// The field may hold one text, or a list of them.
    fn feedback(feedback: &str) -> Outcome<UpdateOf<G>> {
        match (Self::has(FEEDBACK), feedback) {
            (true, _) => Writes::from(json!({ FEEDBACK: feedback }))
                .decode()
                .or_else(|_| Writes::from(json!({ FEEDBACK: [feedback] })).decode()),
            (false, "") => Ok(UpdateOf::<G>::default()),
            (false, _) => Err(Code::Invalid
                .because("this graph has no field `feedback`; reject without any")
                .in_field(FEEDBACK)),
        }
    }
}
