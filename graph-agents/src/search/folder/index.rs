//! The index of a folder's passages. tantivy finds the candidates, and `rank` orders them.

use std::{
    collections::HashSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState},
    path::Path,
    sync::Arc,
};

use rayon::prelude::*;
use tantivy::{
    Searcher, TantivyDocument, Term,
    collector::TopDocs,
    doc,
    indexer::NoMergePolicy,
    query::{BooleanQuery, ConstScoreQuery, Query, TermQuery},
    schema::{FAST, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions},
};

use super::{
    files::{self, File},
    passages::{self, Passage},
    rank::Question,
};
use crate::{
    ServiceError,
    search::{Found, words::terms},
};

const FILES_AT_ONCE: usize = 512;
const WRITER_BYTES: usize = 128 << 20;
const CANDIDATES: usize = 300;
const MAX_WARNINGS: usize = 20;
const NUMBER: &str = "number";

pub(super) struct Index {
    /// A hash of the listing that it was built from.
    listing: u64,
    passages: Vec<Passage>,
    warnings: Vec<String>,
    searcher: Searcher,
    /// The terms of a passage's file name, headings and text.
    all: Field,
    /// The terms of the heading straight above it.
    heading: Field,
}

impl Index {
    /// The index of the folder as it is now, which is `last` if no file has changed.
    pub(super) fn build(root: &Path, last: Option<Arc<Self>>) -> Result<Arc<Self>, ServiceError> {
        let (files, mut warnings) = files::list(root)?;
        let listing = BuildHasherDefault::<DefaultHasher>::new().hash_one((&files, &warnings));
        if let Some(last) = last.filter(|last| last.listing == listing) {
            return Ok(last);
        }
        let passages = read(&files, &mut warnings);
        warnings.sort();
        if warnings.len() > MAX_WARNINGS {
            let more = warnings.split_off(MAX_WARNINGS).len();
            warnings.push(format!("could not read {more} more files"));
        }
        if passages.is_empty() {
            warnings.push(format!("{root:?} holds no Markdown, text or HTML to search"));
        }
        Self::of(listing, passages, warnings)
            .map(Arc::new)
            .map_err(|error| ServiceError::permanent(format!("cannot index {root:?}: {error}")))
    }

    fn of(listing: u64, passages: Vec<Passage>, warnings: Vec<String>) -> tantivy::Result<Self> {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(IndexRecordOption::WithFreqs);
        let options = TextOptions::default().set_indexing_options(indexing);
        let mut schema = Schema::builder();
        let all = schema.add_text_field("all", options.clone());
        let heading = schema.add_text_field("heading", options);
        let number = schema.add_u64_field(NUMBER, FAST);

        let index = tantivy::Index::create_in_ram(schema.build());
        let mut writer = index.writer::<TantivyDocument>(WRITER_BYTES)?;
        // Merging would cost more than the few searches of a run can win back.
        writer.set_merge_policy(Box::new(NoMergePolicy));
        passages.par_iter().enumerate().try_for_each(|(place, passage)| {
            let text = format!("{} {}", passage.context(), passage.hit.text);
            let document = doc!(
                all => terms(&text).join(" "),
                heading => terms(passage.heading()).join(" "),
                number => place as u64,
            );
            writer.add_document(document).map(drop)
        })?;
        writer.commit()?;
        Ok(Self { listing, passages, warnings, searcher: index.reader()?.searcher(), all, heading })
    }

    pub(super) fn search(&self, query: &str, limit: usize) -> tantivy::Result<Found> {
        let question = Question::new(query, |term| self.rarity(term))?;
        let wanted = limit.min(self.passages.len()).max(CANDIDATES);
        let top = TopDocs::with_limit(wanted).order_by_score();
        let mut candidates = Vec::new();
        for (_, address) in self.searcher.search(&self.any_keyword(&question), &top)? {
            let numbers = self.searcher.segment_reader(address.segment_ord).fast_fields();
            candidates.extend(numbers.u64(NUMBER)?.first(address.doc_id));
        }
        // Equal passages then come in the same order on every run.
        candidates.sort_unstable();
        let candidates = candidates.into_iter().map(|number| &self.passages[number as usize]);

        let mut seen = HashSet::new();
        let hits = question.rank(candidates).map(|passage| &passage.hit);
        let hits = hits.filter(|hit| seen.insert(&hit.text)).take(limit).cloned().collect();
        Ok(Found { hits, warnings: self.warnings.clone() })
    }

    /// The term's inverse document frequency, as BM25 has it.
    fn rarity(&self, term: &str) -> tantivy::Result<f32> {
        let with = self.searcher.doc_freq(&Term::from_field_text(self.all, term))? as f32;
        Ok(((self.passages.len() as f32 - with + 0.5) / (with + 0.5)).ln_1p())
    }

    /// Built from terms and never parsed, so nothing in a question is syntax.
    fn any_keyword(&self, question: &Question) -> BooleanQuery {
        let clauses = question.weights().flat_map(|(term, weight)| {
            let within = |field| -> Box<dyn Query> {
                let term = Term::from_field_text(field, term);
                Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs))
            };
            // BM25 alone would put one word, often repeated, before all of the words.
            let present = Box::new(ConstScoreQuery::new(within(self.all), 2.0 * weight));
            [within(self.all), within(self.heading), present]
        });
        BooleanQuery::union(clauses.collect())
    }
}

/// The passages of all files. Of a repeated one only the copy in the smallest file is kept, which
/// is the chapter rather than the whole book on one page.
fn read(files: &[File], warnings: &mut Vec<String>) -> Vec<Passage> {
    let (mut passages, mut seen, hasher) = (Vec::new(), HashSet::new(), RandomState::new());
    for files in files.chunks(FILES_AT_ONCE) {
        let pages = files.par_iter().with_max_len(1).map(|file| {
            file.read().map(|text| passages::split(&file.name, file.format.blocks(&text)))
        });
        for page in pages.collect::<Vec<_>>() {
            match page {
                Ok(page) => passages.extend(page.into_iter().filter(|passage| {
                    seen.insert(hasher.hash_one((passage.heading(), &passage.hit.text)))
                })),
                Err(warning) => warnings.push(warning),
            }
        }
    }
    passages
}
