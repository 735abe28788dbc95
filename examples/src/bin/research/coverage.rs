//! How well passages cover a question, measured by its key words.
//!
//! A word is covered where a passage has it together with the words that it was asked with. So
//! words that merely occur somewhere, as those of a nonsense topic may, count for little.

use std::collections::HashSet;

use graph_agents::search::{
    Hit,
    words::{Word, keywords, terms},
};
use itertools::Itertools;

/// The coverage of a word that is found, but with none of its companions or only in code.
pub(crate) const ALONE: f32 = 0.25;

/// Words with which feedback speaks of the draft, and not of its subject.
const EDITORIAL: &str = "add address answer bad better brief cite clear concrete cover deep deeper \
    depth detail discuss draft elaborate enough example expand focus give good improve include \
    info information lack less like long longer look make mention missing nothing part redo \
    rewrite say section see short shorter show source specific talk thanks thin topic try vague \
    write wrong";

/// How feedback asks for something to be left out.
const EXCLUSIONS: [&str; 8] = [
    "leave out ",
    "omit ",
    "exclude ",
    "skip ",
    "remove ",
    "less about ",
    "do not mention ",
    "don't mention ",
];

/// A topic, or a reviewer's feedback.
pub(crate) struct Question {
    /// The key words of each thing that it asks for.
    pub(crate) parts: Vec<Vec<Word>>,
    /// The key words of each thing that it wants left out.
    pub(crate) excluded: Vec<Vec<Word>>,
}

impl Question {
    pub(crate) fn topic(text: &str) -> Self {
        Self { parts: clauses(text).flat_map(|clause| parts(&clause)).collect(), excluded: vec![] }
    }

    pub(crate) fn feedback(text: &str) -> Self {
        let editorial = terms(EDITORIAL);
        let mut question = Self { parts: Vec::new(), excluded: Vec::new() };
        for clause in clauses(text) {
            let clause = clause.trim_start_matches("please ").replace('’', "'");
            let (list, subject) = match EXCLUSIONS.iter().find_map(|verb| clause.strip_prefix(verb))
            {
                Some(subject) => (&mut question.excluded, subject),
                None => (&mut question.parts, clause.as_str()),
            };
            for mut part in parts(subject) {
                part.retain(|word| !editorial.contains(&word.term));
                list.extend((!part.is_empty()).then_some(part));
            }
        }
        question
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &Word> {
        self.parts.iter().flatten().unique_by(|word| &word.term)
    }
}

fn clauses(text: &str) -> impl Iterator<Item = String> {
    let text = text.to_lowercase().split_whitespace().join(" ");
    let sentences = text.split_inclusive(' ').batching(|words| {
        let ends = |word: &&str| word.len() > 2 && word.trim_end().ends_with([',', ';', '.', '?']);
        Some(words.take_while_inclusive(|word| !ends(word)).join(""))
            .filter(|text| !text.is_empty())
    });
    sentences.collect_vec().into_iter()
}

/// The things that a clause lists need not be found in one passage.
fn parts(clause: &str) -> Vec<Vec<Word>> {
    let words = clause.split(' ').collect_vec();
    let parts = words.split(|word| matches!(*word, "and" | "or" | "vs" | "versus" | "và"));
    parts.map(|words| keywords(&words.join(" "))).filter(|part| !part.is_empty()).collect()
}

/// A hit, with the terms in it.
pub(crate) struct Passage<'a> {
    pub(crate) hit: &'a Hit,
    title: HashSet<String>,
    prose: HashSet<String>,
    with_code: HashSet<String>,
}

impl<'a> Passage<'a> {
    pub(crate) fn new(hit: &'a Hit) -> Self {
        Self {
            hit,
            // A draft shows the source's name in place of a title.
            title: HashSet::from_iter(terms(if hit.title.is_empty() {
                &hit.source
            } else {
                &hit.title
            })),
            prose: hit.prose().flat_map(terms).collect(),
            with_code: terms(&hit.text).into_iter().collect(),
        }
    }

    /// Its source and title.
    pub(crate) fn section(&self) -> (&'a str, &'a str) {
        (&self.hit.source, &self.hit.title)
    }

    /// How many of the question's words it says.
    pub(crate) fn said(&self, question: &Question) -> usize {
        question.words().filter(|word| self.says(word)).count()
    }

    pub(crate) fn is_about(&self, word: &Word) -> bool {
        self.title.contains(&word.term)
    }

    pub(crate) fn says(&self, word: &Word) -> bool {
        self.is_about(word) || self.prose.contains(&word.term)
    }

    pub(crate) fn has(&self, word: &Word) -> bool {
        self.says(word) || self.with_code.contains(&word.term)
    }

    /// From 0 to 1. It is 1 if the passage says `word` with most of the `part` that it belongs to.
    pub(crate) fn coverage(&self, word: &Word, part: &[Word]) -> f32 {
        if !self.says(word) {
            return if self.has(word) { ALONE } else { 0.0 };
        }
        let needed = part.len().div_ceil(2).min(part.len() - 1);
        let companions = part.iter().filter(|word| self.says(word)).count() - 1;
        if companions >= needed {
            return 1.0;
        }
        ALONE + (1.0 - ALONE) * companions as f32 / needed as f32
    }
}

/// The best coverage of `word` in any of `passages`.
pub(crate) fn coverage(passages: &[&Passage], word: &Word, part: &[Word]) -> f32 {
    passages.iter().map(|passage| passage.coverage(word, part)).fold(0.0, f32::max)
}
