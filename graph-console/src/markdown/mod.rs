//! A graph and its threads as Markdown, for agents to read.

mod skill;
mod thread;

pub(crate) use skill::{is_generated, skill};
pub(crate) use thread::thread;

use crate::terminal::one_line;

/// More backticks than `text` has in a row, so that nothing in it can close them.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn fenced(language: &str, text: &str) -> String {
    let fence = ticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end_matches('\n'))
}

fn code(text: &str) -> String {
    let (text, ticks) = (one_line(text), ticks(text, 1));
    let pad = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}
