//! Markdown as a tree of harmless elements.
//!
//! Every tag is a constant of this file. The source supplies text, and the addresses of web and
//! mail links. Its HTML is text, and an image is only named, since loading one tells its host
//! what the address holds.

use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag};
use reqwest::Url;
use serde::Serialize;

use crate::failure::{Code, Outcome};

const MAX_BYTES: usize = 512 << 10;
const MAX_DEPTH: usize = 48;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Node {
    Text(String),
    Element(Element),
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Element {
    tag: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    children: Vec<Node>,
    /// An address that is shown after the children, because it is not followed.
    #[serde(skip)]
    inert_address: Option<String>,
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self { tag, ..Self::default() }
    }

    fn styled(tag: &'static str, class: &'static str) -> Self {
        Self { class: Some(class), ..Self::new(tag) }
    }

    fn inert(class: &'static str, address: &str) -> Self {
        Self { inert_address: Some(format!(" ({address})")), ..Self::styled("span", class) }
    }

    fn holding(mut self, text: &str) -> Node {
        self.children.push(Node::Text(text.to_owned()));
        self.closed()
    }

    fn closed(mut self) -> Node {
        self.children.extend(self.inert_address.take().map(Node::Text));
        Node::Element(self)
    }
}

pub(super) fn parse(text: &str) -> Outcome<Vec<Node>> {
    if text.len() > MAX_BYTES {
        return Err(Code::TooLarge.because(format_args!("it is over {} KiB", MAX_BYTES >> 10)));
    }
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    let (mut open, mut current, mut columns) = (Vec::new(), Element::default(), Vec::new());
    for event in Parser::new_ext(text.trim_start_matches('\u{feff}'), options) {
        let node = match event {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(Code::Invalid.because(format_args!("it nests over {MAX_DEPTH} deep")));
            }
            Event::Start(tag) => {
                let child = element(tag, &current, &mut columns);
                open.push(std::mem::replace(&mut current, child));
                continue;
            }
            Event::End(_) => {
                let parent = open.pop().expect("the parser's events are balanced");
                std::mem::replace(&mut current, parent).closed()
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                Node::Text(text.into_string())
            }
            Event::Code(text) | Event::InlineMath(text) | Event::DisplayMath(text) => {
                Element::new("code").holding(&text)
            }
            Event::FootnoteReference(name) => Element::new("sup").holding(&name),
            Event::TaskListMarker(done) => Node::Text(if done { "☑ " } else { "☐ " }.into()),
            Event::SoftBreak => Node::Text("\n".into()),
            Event::HardBreak => Element::new("br").closed(),
            Event::Rule => Element::new("hr").closed(),
        };
        current.children.push(node);
    }
    Ok(current.children)
}

/// `columns` is kept from a table's start for its cells.
fn element(tag: Tag, parent: &Element, columns: &mut Vec<Alignment>) -> Element {
    match tag {
        Tag::Paragraph => Element::new("p"),
        // The page's own headings take the first two levels.
        Tag::Heading { level, .. } => {
            Element::new(["h3", "h4", "h5", "h6"][(level as usize).min(4) - 1])
        }
        Tag::BlockQuote(_) => Element::new("blockquote"),
        Tag::CodeBlock(_) | Tag::HtmlBlock => Element::new("pre"),
        Tag::List(None) => Element::new("ul"),
        Tag::List(start) => Element { start, ..Element::new("ol") },
        Tag::Item => Element::new("li"),
        Tag::FootnoteDefinition(name) => Element {
            children: vec![Element::new("sup").holding(&name)],
            ..Element::styled("div", "footnote")
        },
        Tag::Table(alignments) => {
            *columns = alignments;
            Element::new("table")
        }
        Tag::TableHead => Element::styled("tr", "head"),
        Tag::TableRow => Element::new("tr"),
        Tag::TableCell => Element {
            class: match columns.get(parent.children.len()) {
                Some(Alignment::Center) => Some("center"),
                Some(Alignment::Right) => Some("right"),
                _ => None,
            },
            ..Element::new(if parent.class == Some("head") { "th" } else { "td" })
        },
        Tag::Emphasis => Element::new("em"),
        Tag::Strong => Element::new("strong"),
        Tag::Strikethrough => Element::new("del"),
        Tag::Link { link_type: LinkType::Email, dest_url, .. } => {
            link(&format!("mailto:{dest_url}"))
        }
        Tag::Link { dest_url, .. } => link(&dest_url),
        Tag::Image { dest_url, .. } => Element::inert("image", &dest_url),
        _ => Element::new("span"),
    }
}

fn link(address: &str) -> Element {
    match Url::parse(address) {
        Ok(url) if matches!(url.scheme(), "http" | "https" | "mailto") => {
            Element { href: Some(url.into()), ..Element::new("a") }
        }
        _ => Element::inert("address", address),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn tree(text: &str) -> Value {
        serde_json::to_value(parse(text).unwrap()).unwrap()
    }

    #[test]
    fn only_web_and_mail_addresses_are_links() {
        for address in ["https://example.com/", "http://example.com/a", "mailto:a@example.com"] {
            assert_eq!(tree(&format!("[x]({address})"))[0]["children"][0]["href"], address);
        }
        for address in [
            "javascript:alert(1)",
            "JaVaScRiPt:alert(1)",
            "java&#9;script:alert(1)",
            "data:text/html,x",
            "file:///notes.md",
            "//example.com",
            "#token=x",
            "notes.md",
        ] {
            let link = &tree(&format!("[x]({address})"))[0]["children"][0];
            assert_eq!((&link["tag"], &link["href"]), (&json!("span"), &Value::Null), "{address}");
        }
    }

    #[test]
    fn markup_is_text_and_an_image_is_named() {
        assert_eq!(
            tree("<script>x</script>"),
            json!([{ "tag": "pre", "children": ["<script>x</script>"] }])
        );
        assert_eq!(
            tree("a <b>![cat](https://example.com/c.png)")[0]["children"],
            json!(["a ", "<b>", {
                "tag": "span", "class": "image", "children": ["cat", " (https://example.com/c.png)"],
            }])
        );
    }

    #[test]
    fn a_table_keeps_its_head_and_alignment() {
        let rows = &tree("| a | b |\n|---|--:|\n| 1 | 2 |")[0]["children"];
        assert_eq!(rows[0]["children"][0], json!({ "tag": "th", "children": ["a"] }));
        assert_eq!(
            rows[1]["children"][1],
            json!({ "tag": "td", "class": "right", "children": ["2"] })
        );
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        assert_eq!(tree("\u{feff}# Title\r\n\r\none\r\ntwo\r\n"), tree("# Title\n\none\ntwo\n"));
    }

    #[test]
    fn text_past_a_limit_is_refused() {
        assert!(parse(&format!("{} x", ">".repeat(MAX_DEPTH - 1))).is_ok());
        assert_eq!(parse(&">".repeat(100_000)).unwrap_err().code, Code::Invalid);
        assert_eq!(parse(&"x".repeat(MAX_BYTES + 1)).unwrap_err().code, Code::TooLarge);
    }
}
