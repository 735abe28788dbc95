//! Planning, writing and critique with no model: by quoting passages, and measuring what they cover.

use std::{cmp::Reverse, iter, ptr};

use graph_agents::search::words::{Word, keywords};
use itertools::Itertools;

use crate::{
    Finding, GOOD_SCORE, Research,
    coverage::{ALONE, Passage, Question, coverage},
    draft::{Draft, inert_line, quotations},
    model::Verdict,
    select::{excerpt, select},
};

const TOPIC_QUOTES: usize = 4;
const FEEDBACK_QUOTES: usize = 2;
const MAX_QUERIES: usize = 4;

pub(crate) fn plan(state: &Research) -> Vec<String> {
    let asked =
        state.feedback.last().map(|text| Question::feedback(text).parts).unwrap_or_default();
    if asked.is_empty() {
        return vec![state.topic.clone()];
    }
    // The feedback's subject as it bears on the topic, and as it stands alone.
    let queries = asked.iter().map(|part| part.iter().map(query).join(" "));
    let queries = queries.flat_map(|query| [format!("{query} {}", state.topic), query]);
    queries.take(MAX_QUERIES).collect()
}

pub(crate) fn write(state: &Research) -> String {
    let topic = Question::topic(&state.topic);
    let feedback = state.feedback.iter().map(|text| Question::feedback(text)).collect_vec();
    let excluded = feedback.iter().flat_map(|feedback| &feedback.excluded).collect_vec();
    let passages = state.findings.iter().map(|Finding(hit)| Passage::new(hit)).collect_vec();
    let mut unquoted = passages.iter().collect_vec();
    unquoted.retain(|passage| !excluded.iter().any(|part| part.iter().all(|w| passage.has(w))));

    // Feedback that names no subject, such as "too short", asks for more of the same.
    let vague = feedback.iter().filter(|it| it.parts.is_empty() && it.excluded.is_empty()).count();
    let mut quoted = select(&topic, &mut unquoted, TOPIC_QUOTES + FEEDBACK_QUOTES * vague);
    let mut draft = Draft::new(&state.topic);
    draft.push("*Compiled offline, with no model: every passage is quoted from its source.*");
    section(&mut draft, &topic, &quoted, &quoted);

    for (text, question) in state.feedback.iter().zip(&feedback) {
        if question.parts.is_empty() {
            continue;
        }
        let mut candidates = unquoted.clone();
        candidates.sort_by_key(|passage| {
            let about = question.words().filter(|word| passage.is_about(word)).count();
            Reverse((topic.words().any(|word| passage.says(word)), about))
        });
        let added = select(question, &mut candidates, FEEDBACK_QUOTES);
        unquoted.retain(|&passage| !added.iter().any(|&other| ptr::eq(passage, other)));
        quoted.extend(&added);
        draft.push(format!("## On the feedback: {}", inert_line(text)));
        section(&mut draft, question, &added, &quoted);
    }
    draft.finish()
}

/// Says what `all` the quotations lack of the question, and then quotes `passages`.
fn section<'a>(
    draft: &mut Draft<'a>,
    question: &Question,
    passages: &[&Passage<'a>],
    all: &[&Passage],
) {
    let absent = question.words().filter(|word| !all.iter().any(|passage| passage.has(word)));
    let absent = absent.collect_vec();
    let stands_alone =
        |part: &Vec<Word>| part.iter().all(|word| coverage(all, word, part) <= ALONE);
    if absent.len() == question.words().count() {
        draft.push("Nothing was found on this.");
    } else if passages.is_empty() {
        draft.push("Nothing was found beyond what is quoted above.");
    } else if question.parts.iter().all(stands_alone) {
        draft.push("No passage has these words together, so what follows may not be an answer.");
    } else if !absent.is_empty() {
        let absent = inert_line(&list(absent));
        draft.push(format!("No passage on this subject mentions {absent}. These come closest."));
    }

    for section in passages.iter().map(|passage| passage.section()).unique() {
        let passages = passages.iter().filter(|passage| passage.section() == section);
        draft.quote(section.0, section.1, passages.map(|passage| excerpt(passage, question)));
    }
}

/// Measures the passages that the draft quotes against the topic and the feedback.
pub(crate) fn critique(state: &Research) -> Verdict {
    let quoted = quotations(&state.draft);
    let quoted = quoted.iter().map(Passage::new).collect_vec();
    let quoted = quoted.iter().collect_vec();

    // The newest feedback comes first, so that its gaps are searched for first.
    let feedback = state.feedback.iter().rev().map(|text| Question::feedback(text));
    let questions = feedback.chain(iter::once(Question::topic(&state.topic)));
    let parts = questions.flat_map(|question| question.parts).collect_vec();
    let words = parts.iter().flat_map(|part| part.iter().map(move |word| (word, part)));
    let measured =
        words.map(|(word, part)| (word, part, coverage(&quoted, word, part))).collect_vec();
    if measured.is_empty() {
        let reason = "The topic has no word to search for.".into();
        return Verdict { reason, missing: Vec::new(), score: 0 };
    }

    let mean = measured.iter().map(|(.., coverage)| coverage).sum::<f32>() / measured.len() as f32;
    let gaps = measured.iter().filter(|(.., coverage)| *coverage < 1.0);
    let gaps = gaps.sorted_by(|a, b| a.2.total_cmp(&b.2)).collect_vec();
    let (absent, apart) = gaps.split_at(gaps.partition_point(|(.., coverage)| *coverage == 0.0));
    let score = ((10.0 * mean) as u8).min(if absent.is_empty() { 10 } else { GOOD_SCORE - 1 });

    let mut reason =
        format!("{} of {} key words are covered", measured.len() - gaps.len(), measured.len());
    for (label, gaps) in [("missing", absent), ("found apart from the others", apart)] {
        if !gaps.is_empty() {
            reason += &format!("; {label}: {}", list(gaps.iter().map(|(word, ..)| *word)));
        }
    }
    // An absent word is sought alone, and one that was found alone is sought with a companion.
    let missing = gaps.iter().map(|&&(word, part, coverage)| {
        let companion = part.iter().find(|&other| other != word).filter(|_| coverage > 0.0);
        iter::once(word).chain(companion).map(query).sorted().join(" ")
    });
    Verdict { reason: reason + ".", missing: missing.unique().take(MAX_QUERIES).collect(), score }
}

/// The word as a search will take it. A symbol or a common word counts only in backticks.
fn query(word: &Word) -> String {
    let is_plain = !keywords(&word.text).is_empty();
    if is_plain { word.text.clone() } else { format!("`{}`", word.text) }
}

fn list<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    words.into_iter().map(|word| format!("\"{}\"", word.text)).unique().join(", ")
}
