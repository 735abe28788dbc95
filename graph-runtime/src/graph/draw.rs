//! A [`Shape`] as Mermaid and DOT text.
//!
//! Nodes are identified by number and every name and condition is escaped, so nothing that a user
//! wrote can be taken for the drawing's own syntax.

use super::{Block, Endpoint, Shape};

/// An edge, or the way that a limit's `else` takes.
struct Line {
    from: String,
    to: String,
    label: &'static str,
    past_limit: bool,
}

impl Shape {
    /// The graph as a Mermaid flowchart. A pause is a hexagon, and a limit's `else` is dotted.
    pub fn mermaid(&self) -> String {
        let mut rows = vec!["START([START])".to_owned()];
        for (index, node) in self.nodes.iter().enumerate() {
            let (open, close) = if node.pause { ("{{", "}}") } else { ("[", "]") };
            rows.push(format!("n{index}{open}\"{}\"{close}", mermaid_text(node.name)));
        }
        rows.extend(self.ends().then(|| "END([END])".to_owned()));
        for (index, block) in self.blocks.iter().enumerate() {
            rows.push(format!("subgraph block{index} [\"{}\"]", block.title()));
            rows.extend(block.members().map(|node| format!("    n{node}")));
            rows.push("end".into());
        }
        rows.extend(self.lines().map(|Line { from, to, label, past_limit }| {
            let arrow = if past_limit { "-.->" } else { "-->" };
            match label {
                "" => format!("{from} {arrow} {to}"),
                _ => format!("{from} {arrow}|\"{}\"| {to}", mermaid_text(label)),
            }
        }));
        document("flowchart TD", &rows, "")
    }

    /// The graph as a Mermaid `stateDiagram-v2`, with the condition on each transition.
    pub fn state_diagram(&self) -> String {
        let states = self.nodes.iter().enumerate().map(|(index, node)| {
            let note = if node.pause { " (pause)" } else { "" };
            format!("state \"{}{note}\" as n{index}", mermaid_text(node.name))
        });
        let state = |id: String| if id == "START" || id == "END" { "[*]".into() } else { id };
        let transitions = self.lines().map(|Line { from, to, label, .. }| match label {
            "" => format!("{} --> {}", state(from), state(to)),
            _ => format!("{} --> {}: {}", state(from), state(to), mermaid_text(label)),
        });
        document("stateDiagram-v2", &states.chain(transitions).collect::<Vec<_>>(), "")
    }

    /// The graph in Graphviz's DOT language. A pause is a hexagon, and a limit's `else` is dashed.
    pub fn dot(&self) -> String {
        let mut rows = vec!["START [shape=oval];".to_owned()];
        for (index, node) in self.nodes.iter().enumerate() {
            let shape = if node.pause { "hexagon" } else { "box" };
            rows.push(format!("n{index} [label=\"{}\", shape={shape}];", dot_text(node.name)));
        }
        rows.extend(self.ends().then(|| "END [shape=oval];".to_owned()));
        for (index, block) in self.blocks.iter().enumerate() {
            let members: String = block.members().map(|node| format!(" n{node};")).collect();
            let title = block.title();
            rows.push(format!("subgraph cluster_{index} {{ label=\"{title}\";{members} }}"));
        }
        rows.extend(self.lines().map(|Line { from, to, label, past_limit }| {
            let style = if past_limit { ", style=dashed" } else { "" };
            match label {
                "" => format!("{from} -> {to};"),
                _ => format!("{from} -> {to} [label=\"{}\"{style}];", dot_text(label)),
            }
        }));
        document(&format!("digraph \"{}\" {{", dot_text(self.name)), &rows, "}\n")
    }

    fn lines(&self) -> impl Iterator<Item = Line> {
        let line =
            |from, to, label, past_limit| Line { from: id(from), to: id(to), label, past_limit };
        let edges = self.edges.iter().map(move |edge| line(edge.from, edge.to, edge.label, false));
        let limits = self.nodes.iter().enumerate().filter_map(move |(index, node)| {
            let to = node.limit.as_ref()?.otherwise?;
            Some(line(Endpoint::Node(index), to, "past its limit", true))
        });
        edges.chain(limits)
    }

    /// Whether anything leads to `END`.
    fn ends(&self) -> bool {
        self.lines().any(|line| line.to == id(Endpoint::End))
    }
}

impl Block {
    fn title(&self) -> &'static str {
        if self.per_item { "for each item" } else { "at once" }
    }

    fn members(&self) -> impl Iterator<Item = &usize> {
        self.lanes.iter().copied().flatten()
    }
}

fn id(endpoint: Endpoint) -> String {
    match endpoint {
        Endpoint::Start => "START".into(),
        Endpoint::Node(index) => format!("n{index}"),
        Endpoint::End => "END".into(),
    }
}

fn document(head: &str, rows: &[String], tail: &str) -> String {
    let body: String = rows.iter().map(|row| format!("    {row}\n")).collect();
    format!("{head}\n{body}{tail}")
}

/// Writes as an entity code all that Mermaid, its Markdown or HTML would give a meaning.
fn mermaid_text(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let is_word = |at: Option<usize>| letters.get(at?).filter(|letter| letter.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let is_plain = match letter {
            // Between two letters it is no emphasis.
            '_' => is_word(at.checked_sub(1)).and(is_word(Some(at + 1))).is_some(),
            // `direction LR` is a statement wherever it stands on a line.
            ' ' => !escaped.ends_with("direction"),
            _ => letter.is_alphanumeric() || ".,()=!?'/".contains(letter),
        };
        if is_plain {
            escaped.push(letter);
        } else {
            escaped.push_str(&format!("#{};", u32::from(letter)));
        }
    }
    escaped
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn dot_text(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
}
