//! Words as a search compares them: without case, accents or English endings.
//!
//! ```
//! use graph_agents::search::words::{keywords, terms};
//!
//! let wanted = keywords("How do checkpoints survive a crash?");
//! let text = terms("A checkpoint survives crashes.");
//! assert_eq!(wanted.len(), 3);
//! assert!(wanted.iter().all(|word| text.contains(&word.term)));
//! ```

use std::{collections::HashSet, sync::LazyLock};

use frostem::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer runs of letters are hashes and encoded data.
const MAX_WORD_BYTES: usize = 64;

static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("stop_words.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
});

/// One word of a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    /// As it was written, in lower case and with its accents composed.
    pub text: String,
    /// What it is compared by.
    pub term: String,
    /// Whether it says what the text is about, as "crash" does and "how" does not.
    pub is_key: bool,
}

/// Every word of `text`, in order.
///
/// Punctuation only separates words, except in `C++` and `C#`, and where a symbol is itself the
/// subject: in backticks, or before the word "operator".
pub fn words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    split(text, |word, quoted| {
        let is_key = quoted || !STOP_WORDS.contains(word);
        words.push(Word { text: word.to_owned(), term: term(word), is_key });
    });
    words
}

/// The words that say what `text` is about, each once.
pub fn keywords(text: &str) -> Vec<Word> {
    let mut seen = HashSet::new();
    words(text).into_iter().filter(|word| word.is_key && seen.insert(word.term.clone())).collect()
}

/// The [`term`](Word::term) of every word of `text`, in order.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    split(text, |word, _| terms.push(term(word)));
    terms
}

/// Visits each word, and says whether it stands alone in backticks.
fn split(text: &str, mut visit: impl FnMut(&str, bool)) {
    let text = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().collect::<String>().to_lowercase()
    };
    let mut chunks = text.split_whitespace().peekable();
    while let Some(chunk) = chunks.next() {
        let quoted = chunk.split('`').nth(1).filter(|_| chunk.matches('`').count() == 2);
        let named = chunks.peek().is_some_and(|next| next.starts_with("operator"));
        let symbol = quoted.or(named.then_some(chunk)).filter(|symbol| {
            (1..=3).contains(&symbol.len()) && symbol.bytes().all(|b| b.is_ascii_punctuation())
        });
        if let Some(symbol) = symbol {
            visit(symbol, true);
            continue;
        }
        let mut rest = chunk;
        while let Some(start) = rest.find(char::is_alphanumeric) {
            let (word, after) = rest[start..].split_at(word_length(&rest[start..]));
            if word.len() <= MAX_WORD_BYTES {
                visit(word, quoted == Some(word));
            }
            rest = after;
        }
    }
}

/// The bytes of the word that `text` starts with.
fn word_length(text: &str) -> usize {
    if let Some(first) = text.chars().next().filter(|&c| is_unspaced(c)) {
        return first.len_utf8();
    }
    let inside = |c: char| (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c);
    let end = text.find(|c| !inside(c)).unwrap_or(text.len());
    let suffix = ["++", "#"].into_iter().find(|suffix| end == 1 && text[end..].starts_with(suffix));
    end + suffix.map_or(0, str::len)
}

/// Thai, kana and Han have no spaces between words, so each character counts as one.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

fn term(word: &str) -> String {
    let stem = |word: &str| Stemmer::new(Algorithm::English).stem(word).into_owned();
    if word.is_ascii() {
        return stem(word);
    }
    let mut plain = String::new();
    for c in word.nfd() {
        match c {
            '\u{0300}'..='\u{036f}' => {}
            // Unicode does not take these apart.
            'đ' | 'ð' => plain.push('d'),
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'ı' => plain.push('i'),
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            _ => plain.push(c),
        }
    }
    stem(&plain)
}
