//! Waiting, for a person or for a time.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Context, Visit, Waiting, digest};
use crate::{
    Error, NodeError, NodeResult, Question, clock, codec, lock,
    record::{Bytes, Record},
};

/// The answers that one task has been given, by question id.
///
/// Only the node knows an answer's type. So a new answer is first an offer: the node runs up to
/// its `ask`, and the answer is stored if it decodes there.
pub(crate) struct Answers {
    given: BTreeMap<Arc<str>, Arc<[u8]>>,
    /// The id of the one that is not stored yet.
    offered: Mutex<Option<Arc<str>>>,
}

impl Answers {
    pub(crate) fn new(
        mut given: BTreeMap<Arc<str>, Arc<[u8]>>,
        offer: Option<(Arc<str>, Arc<[u8]>)>,
    ) -> Self {
        let offered = Mutex::new(offer.as_ref().map(|(id, _)| Arc::clone(id)));
        given.extend(offer);
        Self { given, offered }
    }

    pub(crate) fn has(&self, id: &str) -> bool {
        self.given.contains_key(id)
    }

    /// Whether `id` was on offer, which it no longer is.
    fn take_offer(&self, id: &str) -> bool {
        lock(&self.offered).take_if(|offered| &**offered == id).is_some()
    }
}

/// What `sleep` and `ask_within` store under their key.
#[derive(Serialize, Deserialize)]
enum Timer {
    Until(u64),
    /// Once over it stays over, even if the clock is set back.
    Over,
}

impl<D> Context<D> {
    /// Pauses the thread with a question, and gives the answer once
    /// [`Thread::answer`](crate::Thread::answer) has brought one of type `T`.
    ///
    /// Until then this does not return. The node is suspended as soon as its running steps are
    /// stored, and runs again from its top for the answer.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        key: impl AsRef<str>,
        prompt: impl Serialize,
    ) -> NodeResult<T> {
        let (visit, key) = (&self.visit, key.as_ref());
        visit.reserve(key)?;
        visit.ask(visit.question(key, prompt)?, |_| Ok(())).await
    }

    /// Like [`ask`](Self::ask), but gives `None` if there is no answer within `limit`.
    ///
    /// The deadline is stored when the question is first asked. After it, `recover` goes on.
    pub async fn ask_within<T: DeserializeOwned>(
        &self,
        key: impl AsRef<str>,
        prompt: impl Serialize,
        limit: Duration,
    ) -> NodeResult<Option<T>> {
        let (visit, key) = (&self.visit, key.as_ref());
        visit.reserve(key)?;
        let question = visit.question(key, prompt)?;
        if let Some(answer) = visit.answer_to(&question, |_| Ok(())).await? {
            return Ok(Some(answer));
        }
        visit.wait_out(key, limit, Some(question)).await.map(|()| None)
    }

    /// Waits for `duration`, counted from the first time that this visit got here.
    ///
    /// The deadline is stored and the run returns, so that no process has to stay up. After the
    /// deadline, `recover` goes on; [`Runner::due`](crate::Runner::due) finds such threads.
    pub async fn sleep(&self, key: impl AsRef<str>, duration: Duration) -> NodeResult<()> {
        self.visit.reserve(key.as_ref())?;
        self.visit.wait_out(key.as_ref(), duration, None).await
    }
}

impl Visit {
    /// A question of this node, whose id comes from `key`.
    pub(super) fn question(&self, key: &str, prompt: impl Serialize) -> NodeResult<Question> {
        let unstorable = |error: &dyn std::fmt::Display| {
            NodeError::fatal(Error::unstorable(format_args!("the prompt of {key:?}"), error))
        };
        let prompt = serde_json::to_value(prompt).map_err(|error| unstorable(&error))?;
        Ok(Question {
            id: digest(&format!("question/{}", self.fresh_path(key)))[..16].to_owned(),
            key: key.to_owned(),
            prompt: codec::round_trip(&prompt, &mut Vec::new())
                .map_err(|error| unstorable(&error))?,
            node: self.node_name().to_owned(),
            item: self.place.item,
            deadline: None,
        })
    }

    /// An answer is refused unless it decodes and passes `check`.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        question: Question,
        check: impl FnOnce(T) -> Result<(), String>,
    ) -> NodeResult<T> {
        if let Some(answer) = self.answer_to(&question, check).await? {
            return Ok(answer);
        }
        if self.link.root.rehearsal.is_some() {
            let key = question.key;
            return Err(NodeError::fatal(format!(
                "the node asks {key:?}; give the test context `with_answer({key:?}, ..)`"
            )));
        }
        self.wait(Waiting { questions: vec![Arc::new(question)], deadline: None }).await;
        unreachable!("a wait with no deadline never ends")
    }

    async fn answer_to<T: DeserializeOwned>(
        &self,
        question: &Question,
        check: impl FnOnce(T) -> Result<(), String>,
    ) -> NodeResult<Option<T>> {
        let Question { id, key, .. } = question;
        if let Some(rehearsal) = &self.link.root.rehearsal {
            let answer = lock(&rehearsal.answers).get(key).cloned();
            return answer.map(serde_json::from_value).transpose().map_err(NodeError::fatal);
        }
        let Some(answers) = &self.answers else { return Ok(None) };
        let Some(bytes) = answers.given.get(id.as_str()) else { return Ok(None) };
        let is_new = answers.take_offer(id);
        let json = || codec::decode::<Value>(bytes).map_err(NodeError::fatal);
        // Decoded twice, so that no `T` is held across an await and `T` need not be `Send`.
        let checked =
            serde_json::from_value(json()?).map_err(|error| error.to_string()).and_then(check);
        if let Err(reason) = checked {
            let refusal = Error::BadAnswer { key: key.clone(), reason: reason.clone() };
            return self
                .fault(if is_new { refusal } else { self.retyped("answer", key, reason) })
                .await;
        }
        if is_new {
            let stored = self.link.root.outbox.send(&Record::Answer {
                at: clock::now_ms(),
                id,
                value: Bytes(bytes),
            });
            self.busy(self.store(stored)).await;
        }
        Ok(Some(serde_json::from_value(json()?)?))
    }

    /// Waits until the stored deadline, with `question` open meanwhile.
    async fn wait_out(
        &self,
        key: &str,
        duration: Duration,
        question: Option<Question>,
    ) -> NodeResult<()> {
        if self.link.root.rehearsal.is_some() {
            return Ok(());
        }
        let deadline = match self.recall(key).await? {
            Some(Timer::Over) => return Ok(()),
            Some(Timer::Until(deadline)) => deadline,
            None => {
                let deadline = clock::deadline_after(duration);
                self.keep_timer(key, Timer::Until(deadline)).await?;
                deadline
            }
        };
        let with_deadline = |question| {
            Arc::new(Question { deadline: Some(clock::system_time(deadline)), ..question })
        };
        self.wait(Waiting {
            questions: question.map(with_deadline).into_iter().collect(),
            deadline: Some(deadline),
        })
        .await;
        self.keep_timer(key, Timer::Over).await
    }

    async fn keep_timer(&self, key: &str, timer: Timer) -> NodeResult<()> {
        self.busy(self.keep(key, &codec::encode(&timer)?)).await;
        Ok(())
    }
}
