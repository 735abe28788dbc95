//! The text of an HTML page, without its markup, scripts and navigation.
//!
//! It reads tokens and builds no tree, so time is linear however the page is nested.

use std::{convert::Infallible, mem};

use html5gum::{
    Span, Tokenizer,
    emitters::callback::{CallbackEmitter, CallbackEvent},
};

use super::markup::Block;
use crate::search::one_line;

/// How far back an end tag looks for its element.
const MAX_UNCLOSED: usize = 256;

/// Classes and ids by which sites and documentation generators mark what is not content.
#[rustfmt::skip]
const FURNITURE: &[&str] = &[
    "nav", "navbar", "navigation", "menu", "sidebar", "toc", "breadcrumb", "breadcrumbs", "footer",
    "pagination", "cookie-banner", "skip-link", "sr-only", "visually-hidden", "headerlink",
    "sphinxsidebar", "mw-editsection", "footnote-reference", "boring", "doc-anchor", "hideme",
    "rightside", "rustdoc-breadcrumbs", "sub-heading", "tooltip", "src", "file-name",
];

pub(super) fn blocks(html: &str) -> Vec<Block> {
    let mut page = Page::default();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        page.read(event);
        None::<Infallible>
    });
    emitter.naively_switch_states(true);
    let Ok(()) = Tokenizer::new_with_emitter(html, emitter).finish();
    page.finish()
}

/// What an element means for the text inside it.
#[derive(Clone, Copy, Default)]
struct Scope {
    hidden: bool,
    main: bool,
    article: bool,
    link: bool,
    row: bool,
    kind: Kind,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Paragraph,
    Heading(u8),
    Item,
    Code,
}

#[derive(Default)]
struct Page {
    open: Vec<(String, Scope)>,
    /// The start tag being read, and its attribute being read.
    tag: (String, Scope),
    attribute: Vec<u8>,
    text: String,
    /// Where the open `<code>` starts in the text.
    code_start: Option<usize>,
    has_words: bool,
    has_unlinked_words: bool,
    /// Each with whether it is in the page's `<main>`.
    blocks: Vec<(Block, bool)>,
    redirects: bool,
}

impl Page {
    fn read(&mut self, event: CallbackEvent<'_>) {
        let text = String::from_utf8_lossy;
        match event {
            CallbackEvent::OpenStartTag { name } => self.begin_tag(&text(name)),
            CallbackEvent::AttributeName { name } => {
                name.clone_into(&mut self.attribute);
                self.tag.1.hidden |= matches!(name, b"hidden" | b"data-nosnippet");
            }
            CallbackEvent::AttributeValue { value } if !self.tag.1.hidden => {
                self.read_attribute(value);
            }
            CallbackEvent::CloseStartTag { self_closing } => self.open_element(self_closing),
            CallbackEvent::EndTag { name } => self.close_element(&text(name)),
            CallbackEvent::String { value } if !self.scope().hidden => {
                let value = text(value);
                self.has_unlinked_words |=
                    !self.scope().link && value.contains(char::is_alphabetic);
                self.has_words |= !value.trim().is_empty();
                self.text.push_str(&value);
            }
            _ => {}
        }
    }

    fn scope(&self) -> Scope {
        self.open.last().map(|(_, scope)| *scope).unwrap_or_default()
    }

    fn begin_tag(&mut self, name: &str) {
        while let Some((open, _)) = self.open.last().filter(|(open, _)| ends(open, name)) {
            self.close_element(&open.clone());
        }
        let mut scope = self.scope();
        match name {
            "script" | "style" | "template" | "noscript" | "svg" | "iframe" | "nav" | "button"
            | "select" | "textarea" | "dialog" | "annotation" => scope.hidden = true,
            "header" | "footer" | "aside" => scope.hidden |= !scope.main && !scope.article,
            "main" => scope.main = true,
            "article" | "section" => scope.article = true,
            "pre" => scope.kind = Kind::Code,
            "tr" => (scope.row, scope.kind) = (true, Kind::Item),
            "li" | "dt" | "dd" => scope.kind = Kind::Item,
            "title" => scope.kind = Kind::Heading(0),
            _ => scope.kind = heading_level(name).map_or(scope.kind, Kind::Heading),
        }
        self.tag = (name.to_owned(), scope);
    }

    fn read_attribute(&mut self, value: &[u8]) {
        let (name, scope) = (self.tag.0.as_str(), &mut self.tag.1);
        let value = || String::from_utf8_lossy(value).to_ascii_lowercase();
        match self.attribute.as_slice() {
            b"href" => scope.link |= name == "a",
            b"aria-hidden" => scope.hidden = value() == "true",
            b"style" => scope.hidden = value().replace(' ', "").contains("display:none"),
            b"content" if name == "meta" => {
                self.redirects |= value().replace(' ', "").starts_with("0;url=");
            }
            b"role" => match value().as_str() {
                "main" => scope.main = true,
                "navigation" | "banner" | "contentinfo" | "search" | "menu" => scope.hidden = true,
                _ => {}
            },
            // An id is often made from a heading, and a class on the whole page describes a layout.
            b"id" if matches!(name, "div" | "ul" | "table" | "td") && !scope.main => {
                scope.hidden = FURNITURE.contains(&value().as_str());
            }
            b"class" if !matches!(name, "html" | "body" | "main") => {
                scope.hidden = value()
                    .split_whitespace()
                    .any(|class| FURNITURE.contains(&class) || (name == "a" && class == "anchor"));
            }
            _ => {}
        }
    }

    fn open_element(&mut self, self_closing: bool) {
        let (name, scope) = mem::take(&mut self.tag);
        self.boundary(&name, scope);
        if matches!(name.as_str(), "td" | "th") && !scope.hidden && self.has_words {
            self.text.push_str(" | ");
        }
        if !self_closing && !is_void(&name) {
            self.open.push((name, scope));
        }
    }

    fn close_element(&mut self, name: &str) {
        let depth = self.open.iter().rev().take(MAX_UNCLOSED).position(|(open, _)| open == name);
        if let Some(index) = depth.map(|depth| self.open.len() - 1 - depth) {
            self.boundary(name, self.open[index].1);
            self.open.truncate(index);
        }
    }

    /// Marks the start or end of an element in the text.
    fn boundary(&mut self, name: &str, scope: Scope) {
        match name {
            _ if scope.hidden => {}
            "br" => self.text.push('\n'),
            "code" if scope.kind != Kind::Code => match self.code_start.take() {
                Some(start) => self.end_code(start),
                None => self.code_start = Some(self.text.len()),
            },
            "p" | "div" if scope.row || matches!(scope.kind, Kind::Heading(_)) => {
                self.text.push(' ');
            }
            _ if is_block(name) => self.end_block(),
            _ => {}
        }
    }

    fn end_code(&mut self, start: usize) {
        let code = self.text.split_off(start);
        let quoted = match code.trim() {
            "" => code,
            code if code.contains('`') => format!("`` {code} ``"),
            // Two pieces of code that touch are one.
            code if self.text.ends_with('`') => {
                self.text.pop();
                format!("{code}`")
            }
            code => format!("`{code}`"),
        };
        self.text.push_str(&quoted);
    }

    fn end_block(&mut self) {
        self.code_start = None;
        let (text, scope) = (mem::take(&mut self.text), self.scope());
        // A block of nothing but links is navigation, unless it is a term about to be defined.
        let is_term = self.open.last().is_some_and(|(name, _)| name == "dt");
        let only_links = !mem::take(&mut self.has_unlinked_words) && !is_term;
        if !mem::take(&mut self.has_words) {
            return;
        }
        let line = || one_line(&text);
        let block = match scope.kind {
            Kind::Heading(level) => Block::Heading(level, line()),
            Kind::Code => Block::Code(text),
            _ if only_links => return,
            Kind::Item => Block::Item(line()),
            Kind::Paragraph => Block::Paragraph(line()),
        };
        self.blocks.push((block, scope.main));
    }

    fn finish(mut self) -> Vec<Block> {
        self.end_block();
        let has_main = self.blocks.iter().any(|&(_, main)| main);
        let content = self.blocks.into_iter().filter(|(block, main)| {
            !self.redirects && (*main || !has_main || matches!(block, Block::Heading(0, _)))
        });
        content.map(|(block, _)| block).collect()
    }
}

/// Whether the start tag `next` ends an `open` element, whose end tag is optional.
fn ends(open: &str, next: &str) -> bool {
    match open {
        "p" => is_block(next) || matches!(next, "td" | "th"),
        "li" => next == "li",
        "dt" | "dd" => matches!(next, "dt" | "dd"),
        "td" | "th" => matches!(next, "td" | "th" | "tr"),
        "tr" => next == "tr",
        _ => false,
    }
}

fn heading_level(name: &str) -> Option<u8> {
    match name.as_bytes() {
        [b'h', level @ b'1'..=b'6'] => Some(level - b'0'),
        _ => None,
    }
}

#[rustfmt::skip]
fn is_block(name: &str) -> bool {
    heading_level(name).is_some() || matches!(
        name,
        "address" | "article" | "aside" | "blockquote" | "body" | "caption" | "center" | "dd"
            | "details" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer"
            | "form" | "header" | "hr" | "li" | "main" | "nav" | "ol" | "p" | "pre" | "section"
            | "summary" | "table" | "title" | "tr" | "ul"
    )
}

#[rustfmt::skip]
fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area" | "base" | "br" | "col" | "embed" | "hr" | "img" | "input" | "link" | "meta"
            | "source" | "track" | "wbr"
    )
}
