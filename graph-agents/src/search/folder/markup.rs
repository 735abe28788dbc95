//! A file's text as headings, paragraphs, list items and code.

use std::path::Path;

use pulldown_cmark::{Event, Options, Parser};

use super::html;
use crate::search::one_line;

/// A piece of a page. Only code has line breaks.
pub(super) enum Block {
    /// Level 0 is the title of an HTML page.
    Heading(u8, String),
    Paragraph(String),
    /// A list item or a table row.
    Item(String),
    Code(String),
}

#[derive(Clone, Copy)]
pub(super) enum Format {
    Markdown,
    Text,
    Html,
}

impl Format {
    pub(super) fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "md" | "markdown" | "mdx" => Some(Self::Markdown),
            "txt" | "text" | "rst" => Some(Self::Text),
            "html" | "htm" | "xhtml" => Some(Self::Html),
            _ => None,
        }
    }

    pub(super) fn blocks(self, text: &str) -> Vec<Block> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        match self {
            // Markdown may hold HTML, so one reader serves both.
            Self::Markdown => html::blocks(&render(&text)),
            Self::Html => html::blocks(&text),
            Self::Text => paragraphs(&text),
        }
    }
}

fn render(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_HEADING_ATTRIBUTES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    let events = Parser::new_ext(markdown, options).map(|event| match event {
        Event::InlineHtml(tag) if is_type_parameter(&tag) => Event::Text(tag),
        event => event,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

/// People write `Vec<T>` and `Option<String>` without backticks, and mean no tag.
fn is_type_parameter(tag: &str) -> bool {
    let name = tag.trim_matches(['<', '>']);
    name.starts_with(char::is_uppercase)
        && name.chars().all(char::is_alphanumeric)
        && (name.len() == 1 || name.contains(char::is_lowercase))
}

fn paragraphs(text: &str) -> Vec<Block> {
    let lines: Vec<_> = text.lines().collect();
    let paragraphs = lines.split(|line| line.trim().is_empty());
    let paragraphs = paragraphs.map(|lines| one_line(&lines.join(" ")));
    paragraphs.filter(|text| !text.is_empty()).map(Block::Paragraph).collect()
}
