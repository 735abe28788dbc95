//! Blocks, gathered into passages that can be quoted on their own.

use std::{mem, path::Path};

use unicode_segmentation::UnicodeSegmentation;

use super::markup::Block;
use crate::search::{CODE_INDENT, Hit};

/// A passage this long ends at the next paragraph.
const ENOUGH_BYTES: usize = 450;
/// No passage is longer, but for the indentation of its code.
const MAX_BYTES: usize = 1100;
const MAX_HEADING_CHARS: usize = 120;
const HEADING_SEPARATOR: &str = " › ";

pub(super) struct Passage {
    pub(super) hit: Hit,
    /// How many passages come before it under its heading.
    pub(super) position: usize,
}

impl Passage {
    /// The heading straight above it.
    pub(super) fn heading(&self) -> &str {
        self.hit.title.rsplit(HEADING_SEPARATOR).next().unwrap_or_default()
    }

    /// Its file's name and all its headings, which say what it is about where it does not.
    pub(super) fn context(&self) -> String {
        let file = Path::new(&self.hit.source).file_stem().unwrap_or_default();
        format!("{} {}", file.display(), self.hit.title)
    }
}

pub(super) fn split(source: &str, blocks: Vec<Block>) -> Vec<Passage> {
    let mut page = Page { source, ..Page::default() };
    for block in blocks {
        match block {
            Block::Heading(level, text) => page.heading(level, &text),
            Block::Paragraph(text) => {
                if page.text.len() >= ENOUGH_BYTES {
                    page.end_passage();
                }
                pieces(&text, text.split_sentence_bounds()).for_each(|text| page.add(&text));
            }
            Block::Item(text) => pieces(&text, text.split_sentence_bounds())
                .for_each(|text| page.add(&format!("- {text}"))),
            Block::Code(text) => {
                pieces(&text, text.split_inclusive('\n')).for_each(|text| page.add(&indent(&text)));
            }
        }
    }
    page.end_passage();
    page.passages
}

#[derive(Default)]
struct Page<'a> {
    source: &'a str,
    headings: Vec<(u8, String)>,
    position: usize,
    text: String,
    passages: Vec<Passage>,
}

impl Page<'_> {
    fn heading(&mut self, level: u8, text: &str) {
        self.end_passage();
        // The page's title stands in only until there is a heading, which mostly repeats it.
        self.headings.retain(|&(outer, _)| 0 < outer && outer < level);
        self.headings.push((level, text.chars().take(MAX_HEADING_CHARS).collect()));
        self.position = 0;
    }

    fn add(&mut self, block: &str) {
        if self.text.len() + block.len() > MAX_BYTES {
            self.end_passage();
        }
        match self.text.lines().next_back() {
            Some(last) if last.starts_with("- ") && block.starts_with("- ") => self.text.push('\n'),
            Some(_) => self.text.push_str("\n\n"),
            None => {}
        }
        self.text.push_str(block);
    }

    fn end_passage(&mut self) {
        let text = mem::take(&mut self.text);
        if text.contains(char::is_alphanumeric) {
            let headings: Vec<_> = self.headings.iter().map(|(_, text)| text.as_str()).collect();
            let title = headings.join(HEADING_SEPARATOR);
            let hit = Hit { source: self.source.to_owned(), title, text };
            self.passages.push(Passage { hit, position: self.position });
            self.position += 1;
        }
    }
}

/// `text` in pieces that fit a passage, cut between `units` where possible.
fn pieces<'a>(text: &'a str, units: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let mut pieces = vec![String::new()];
    if text.len() <= MAX_BYTES {
        pieces[0].push_str(text);
    } else {
        for part in units.flat_map(cut) {
            match pieces.last_mut().filter(|last| last.len() + part.len() <= MAX_BYTES) {
                Some(last) => last.push_str(part),
                None => pieces.push(part.to_owned()),
            }
        }
    }
    pieces.into_iter().map(|piece| piece.trim_end().to_owned()).filter(|piece| !piece.is_empty())
}

/// Cuts an endless sentence or line, at spaces if it has any.
fn cut(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let limit = text.floor_char_boundary(MAX_BYTES);
        let space = text[..limit].rfind(' ').filter(|_| limit < text.len());
        let part;
        (part, text) = text.split_at(space.map_or(limit, |space| space + 1));
        (!part.is_empty()).then_some(part)
    })
}

fn indent(code: &str) -> String {
    let margins = code.lines().filter_map(|line| line.find(|c| c != ' '));
    let margin = margins.min().unwrap_or(0);
    let lines = code.trim_start_matches('\n').lines().map(|line| {
        let line = line.get(margin..).unwrap_or_default();
        let line = line.replace(|c: char| c.is_control() && c != '\t', " ");
        format!("{CODE_INDENT}{line}").trim_end().to_owned()
    });
    lines.collect::<Vec<_>>().join("\n")
}
