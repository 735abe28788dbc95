//! A draft in Markdown, with numbered sources.

use graph_agents::search::Hit;
use itertools::Itertools;
use pulldown_cmark::{Event, Parser, Tag};

pub(crate) struct Draft<'a> {
    blocks: Vec<String>,
    sources: Vec<&'a str>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(topic: &str) -> Self {
        Self { blocks: vec![format!("# {}", inert_line(topic))], sources: Vec::new() }
    }

    /// Adds a block of Markdown. Text from anywhere else goes through [`inert`] first.
    pub(crate) fn push(&mut self, block: impl Into<String>) {
        self.blocks.push(block.into());
    }

    /// The mark that refers to `source`, such as `[2]`.
    pub(crate) fn cite(&mut self, source: &'a str) -> String {
        let place = self.sources.iter().position(|&known| known == source).unwrap_or_else(|| {
            self.sources.push(source);
            self.sources.len() - 1
        });
        format!("[{}]", place + 1)
    }

    /// Adds passages of one source under their title, or under the source's name if they have none.
    pub(crate) fn quote(
        &mut self,
        source: &'a str,
        title: &str,
        texts: impl Iterator<Item = String>,
    ) {
        let mark = self.cite(source);
        self.push(format!(
            "**{}** {mark}",
            inert_line(if title.is_empty() { source } else { title })
        ));
        for text in texts {
            self.push(
                inert(&text)
                    .lines()
                    .map(|line| format!("> {line}").trim_end().to_owned())
                    .join("\n"),
            );
        }
    }

    pub(crate) fn finish(mut self) -> String {
        let list = (1..).zip(&self.sources).map(|(n, source)| format!("{n}. {}", inert(source)));
        let list =
            if self.sources.is_empty() { "None.".into() } else { list.collect_vec().join("\n") };
        self.push(format!("## Sources\n\n{list}\n"));
        self.blocks.join("\n\n")
    }
}

/// What [`Draft::quote`] has put into `draft`.
pub(crate) fn quotations(draft: &str) -> Vec<Hit> {
    let (mut quotations, mut title) = (Vec::new(), "");
    for block in draft.split("\n\n") {
        if block.starts_with('>') {
            let text = block.lines().map(|line| line.get(2..).unwrap_or_default()).join("\n");
            quotations.push(Hit { title: title.to_owned(), text, ..Hit::default() });
        } else if let Some((heading, _mark)) = block.rsplit_once("** [") {
            title = heading;
        }
    }
    quotations
}

pub(crate) fn inert_line(text: &str) -> String {
    inert(&text.split_whitespace().join(" "))
}

/// `text` as Markdown in which nothing is HTML, a link or an image. Its code stays as it is.
pub(crate) fn inert(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    let code = Parser::new(&text).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))).then_some(range)
    });
    let (mut safe, mut done) = (String::new(), 0);
    for range in code {
        safe += &escape(&text[done..range.start]);
        safe += &text[range.clone()];
        done = range.end;
    }
    safe + &escape(&text[done..])
}

fn escape(prose: &str) -> String {
    let mut safe = String::new();
    for (place, c) in prose.char_indices() {
        let next = prose[place + c.len_utf8()..].chars().next();
        let active = match c {
            '`' => true,
            '<' => next != Some(' '),
            '(' | ':' => safe.ends_with(']'),
            '\\' => next.is_none_or(|next| next.is_ascii_punctuation()),
            _ => false,
        };
        safe.extend(active.then_some('\\'));
        safe.push(c);
    }
    safe
}
