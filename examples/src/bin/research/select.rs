//! Which passages an offline draft quotes, and how much of each.

use graph_agents::search::words::terms;
use itertools::Itertools;

use crate::coverage::{Passage, Question, coverage};

const PER_SECTION: usize = 2;

/// Takes out of `candidates`, which are in the search's order, the first `limit` that say nearly as
/// much of the question as any does, and then what fills their gaps.
pub(crate) fn select<'a>(
    question: &Question,
    candidates: &mut Vec<&'a Passage<'a>>,
    limit: usize,
) -> Vec<&'a Passage<'a>> {
    let most = candidates.iter().map(|passage| passage.said(question)).max().unwrap_or(0);
    // Where even the best passage misses most of the question, more of its kind would be noise.
    let limit = if 2 * most < question.words().count() { limit.min(most.max(1)) } else { limit };
    let mut sections = Vec::new();
    let is_good = |passage: &mut &'a Passage<'a>| {
        let good = 3 * passage.said(question) >= 2 * most
            && question.words().any(|word| passage.has(word))
            && sections.iter().filter(|&&section| section == passage.section()).count()
                < PER_SECTION;
        sections.extend(good.then(|| passage.section()));
        good
    };
    let mut chosen = candidates.extract_if(.., is_good).take(limit).collect_vec();

    for part in &question.parts {
        for word in part {
            let gain = |passage: &Passage| passage.coverage(word, part);
            let so_far = coverage(&chosen, word, part);
            let fillers = candidates.iter().enumerate().filter(|(_, passage)| {
                // A passing mention would raise the score, and tell the reader nothing.
                gain(passage) > so_far && (gain(passage) == 1.0 || passage.is_about(word))
            });
            let best = fillers.min_by(|(_, a), (_, b)| gain(b).total_cmp(&gain(a)));
            if let Some((place, _)) = best {
                chosen.push(candidates.remove(place));
            }
        }
    }
    chosen
}

/// The passage without the blocks at its ends that have no bearing on the question.
pub(crate) fn excerpt(passage: &Passage, question: &Question) -> String {
    // A paragraph, with the lists and code that it leads to.
    let blocks = passage.hit.text.split("\n\n").collect_vec();
    let units = blocks.chunk_by(|_, next| next.starts_with("- ") || next.starts_with(' '));
    let units = units.map(|blocks| blocks.join("\n\n")).collect_vec();

    // Under a heading that names the subject, the text need not name it again.
    let on_subject = 2 * question.words().filter(|word| passage.is_about(word)).count()
        > question.words().count();
    let bears = |unit: &String| {
        // It is the rest of some code, or it leads to what was cut off.
        let is_fragment = unit.starts_with(' ') || unit.ends_with(':');
        let terms = terms(unit);
        question
            .words()
            .any(|word| terms.contains(&word.term) && (!is_fragment || !passage.is_about(word)))
            || (on_subject && !is_fragment)
    };
    let text = match units.iter().positions(bears).minmax().into_option() {
        Some((first, last)) => units[first..=last].join("\n\n"),
        None => passage.hit.text.clone(),
    };
    if on_subject {
        text
    } else {
        text.split("\n\n").map(|it| fewer_rows(it, question)).join("\n\n")
    }
}

/// Of a table with rows that bear on the question, only those and its head.
fn fewer_rows(block: &str, question: &Question) -> String {
    let bears = |row: &str| terms(row).iter().any(|term| question.words().any(|w| w.term == *term));
    let is_table = block.lines().all(|row| row.starts_with("- ") && row.contains(" |"));
    if !is_table || !block.lines().skip(1).any(bears) {
        return block.to_owned();
    }
    let rows = block.lines().enumerate();
    rows.map(|(place, row)| if place == 0 || bears(row) { row } else { "- …" }).dedup().join("\n")
}
