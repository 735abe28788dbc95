//! Which passages answer a question best.
//!
//! Counting words finds passages that mention the subject. One that explains it tends to have all
//! of the words, in prose and close together, early under a heading that names them.

use std::collections::{HashMap, HashSet};

use unicode_segmentation::UnicodeSegmentation;

use super::passages::Passage;
use crate::search::words::{Word, keywords, terms, words};

// What each sign adds. The signs themselves run from 0 to 1.
const REPEATED: f32 = 1.0;
const IN_HEADING: f32 = 1.0;
const IN_CONTEXT: f32 = 0.4;
const IN_ONE_SENTENCE: f32 = 0.8;
const AS_PHRASE: f32 = 0.6;
const SAME_ACCENTS: f32 = 1.0;
const OPENS_SECTION: f32 = 0.2;
const PAGE_ON_SUBJECT: f32 = 0.3;

/// What a word counts for when it is only in a code block.
const IN_CODE: f32 = 0.4;
/// With fewer words of prose than this, a passage is a fragment.
const FULL_PROSE_WORDS: f32 = 25.0;

pub(super) struct Question {
    /// The key words, each with how rare it is in the folder.
    keywords: Vec<(Word, f32)>,
    /// The terms of neighbouring words.
    pairs: Vec<[String; 2]>,
}

impl Question {
    pub(super) fn new<E>(text: &str, rarity: impl Fn(&str) -> Result<f32, E>) -> Result<Self, E> {
        // At full strength one rare and incidental word, such as "whole", would decide everything.
        let weighed = |word: Word| rarity(&word.term).map(|rarity| (word, rarity.sqrt()));
        let keywords = keywords(text).into_iter().map(weighed).collect::<Result<_, E>>()?;
        let words = words(text);
        let pairs = words.windows(2).filter(|pair| pair.iter().any(|word| word.is_key));
        let pairs = pairs.map(|pair| [pair[0].term.clone(), pair[1].term.clone()]).collect();
        Ok(Self { keywords, pairs })
    }

    pub(super) fn weights(&self) -> impl Iterator<Item = (&str, f32)> {
        self.keywords.iter().map(|(word, weight)| (word.term.as_str(), *weight))
    }

    /// The candidates, the best first.
    pub(super) fn rank<'a>(
        &self,
        candidates: impl Iterator<Item = &'a Passage>,
    ) -> impl Iterator<Item = &'a Passage> {
        let mut scored: Vec<_> = candidates.map(|passage| (self.score(passage), passage)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));

        // A page with several good passages is about the subject, and one with a single one may not be.
        let mut pages = HashMap::<&str, Vec<f32>>::new();
        for (score, passage) in &scored {
            pages.entry(&passage.hit.source).or_default().push(*score);
        }
        for (score, passage) in &mut scored {
            let page = pages[passage.hit.source.as_str()].iter().take(3).sum::<f32>() / 3.0;
            *score += PAGE_ON_SUBJECT * page;
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, passage)| passage)
    }

    fn score(&self, passage: &Passage) -> f32 {
        let sentences = passage.hit.prose().flat_map(UnicodeSegmentation::split_sentence_bounds);
        let sentences: Vec<_> = sentences.map(terms).collect();
        let prose = sentences.concat();
        let (context, everything) = (terms(&passage.context()), terms(&passage.hit.text));

        let coverage = self.share(|word| match &word.term {
            term if prose.contains(term) || context.contains(term) => 1.0,
            term if everything.contains(term) => IN_CODE,
            _ => 0.0,
        });
        let repeated = self.share(|word| {
            let count = prose.iter().filter(|term| **term == word.term).count() as f32;
            count / (count + 1.5)
        });
        let in_one_sentence =
            sentences.iter().map(|terms| self.share_in(terms)).fold(0.0, f32::max);
        let signs = REPEATED * repeated
            + IN_HEADING * self.heading_match(passage.heading())
            + IN_CONTEXT * self.share_in(&context)
            + IN_ONE_SENTENCE * in_one_sentence
            + AS_PHRASE * self.phrase_match(sentences.iter().chain([&context]))
            + SAME_ACCENTS * self.accent_match(passage)
            + OPENS_SECTION / (1 + passage.position) as f32;
        let substance = 0.5 + 0.5 * (prose.len() as f32 / FULL_PROSE_WORDS).min(1.0);
        coverage * substance * (1.0 + signs)
    }

    /// The mean of `measure` over the key words, with rare ones counting for more.
    fn share(&self, measure: impl Fn(&Word) -> f32) -> f32 {
        let total: f32 = self.keywords.iter().map(|(_, weight)| weight).sum();
        self.keywords.iter().map(|(word, weight)| weight * measure(word)).sum::<f32>() / total
    }

    fn share_in(&self, terms: &[String]) -> f32 {
        self.share(|word| terms.contains(&word.term).into())
    }

    /// 1 for a heading that names all of the subject and nothing else.
    fn heading_match(&self, heading: &str) -> f32 {
        let named = keywords(heading);
        let asked = named.iter().filter(|word| self.weights().any(|(term, _)| term == word.term));
        let precision = asked.count() as f32 / named.len().max(1) as f32;
        self.share_in(&terms(heading)) * (0.5 + 0.5 * precision)
    }

    fn phrase_match<'a>(&self, sentences: impl Iterator<Item = &'a Vec<String>>) -> f32 {
        let pairs: HashSet<_> = sentences.flat_map(|terms| terms.windows(2)).collect();
        let found = self.pairs.iter().filter(|pair| pairs.contains(pair.as_slice())).count();
        found as f32 / self.pairs.len().max(1) as f32
    }

    /// Accents need not be typed. Where they are, they tell `má` from `mã`.
    fn accent_match(&self, passage: &Passage) -> f32 {
        if self.keywords.iter().all(|(word, _)| word.text.is_ascii()) {
            return 0.0;
        }
        let written = words(&format!("{} {}", passage.hit.title, passage.hit.text));
        self.share(|word| written.iter().any(|other| other.text == word.text).into())
    }
}
