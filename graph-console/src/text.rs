//! Text from a user's file.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, ensure};

const MAX_BYTES: u64 = 16 << 20;

/// Reads a text file of up to 16 MiB as editors save it: without its byte order mark, and with
/// `\n` for each line ending. The error names the file.
pub fn read_text(path: impl AsRef<Path>) -> anyhow::Result<String> {
    let path = path.as_ref();
    let text = File::open(path).map_err(Into::into).and_then(decode);
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// A value on the command line: `@FILE`, `@-` for standard input, `@@` for a leading `@`, or itself.
pub(crate) fn argument(value: &str) -> anyhow::Result<String> {
    match value.strip_prefix('@') {
        None => Ok(value.to_owned()),
        Some("-") => decode(std::io::stdin()).context("cannot read standard input"),
        Some(literal) if literal.starts_with('@') => Ok(literal.to_owned()),
        Some(path) => read_text(path),
    }
}

fn decode(source: impl Read) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed && !text.contains('\0'), "it is not UTF-8 text; save it as UTF-8");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The first `max` characters, on one line.
pub(crate) fn excerpt(text: &str, max: usize) -> String {
    let mut words =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut start: String = words.by_ref().take(max).collect();
    start.extend(words.next().map(|_| '…'));
    start
}
