//! Everything that is printed passes through here, so that no text acts as a terminal's command.

use std::{
    fmt::{Display, Write as _},
    io::{self, ErrorKind, IsTerminal, Write},
};

use graph_runtime::Status;

use crate::failure::{Code, Outcome};

/// Whether a terminal would obey `c` or reorder the text around it, and not show it.
fn is_command(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each such character spelled out as in JSON, so that JSON keeps its meaning.
fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_command(c) {
            let _ = write!(shown, "\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `text` with spaces for its line breaks.
pub(crate) fn one_line(text: &str) -> String {
    text.lines().collect::<Vec<_>>().join(" ")
}

/// Prints lines to standard output, and says whether anyone still reads them.
pub(crate) fn print(text: impl Display) -> Outcome<bool> {
    write_out(&harmless(&text.to_string()))
}

/// Like [`print`], in the colour of `status` where colour is wanted.
pub(crate) fn print_as(status: Status, text: impl Display) -> Outcome<bool> {
    let is_set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let is_plain = is_set("NO_COLOR").is_some() || is_set("TERM").is_none_or(|term| term == "dumb");
    if is_plain || !io::stdout().is_terminal() {
        return print(text);
    }
    let colour = match status {
        Status::Done => 32,
        Status::Failed => 31,
        Status::Paused | Status::Sleeping => 33,
        Status::Running | Status::Cancelled => 36,
    };
    write_out(&format!("\x1b[1;{colour}m{}\x1b[0m", harmless(&text.to_string())))
}

fn write_out(text: &str) -> Outcome<bool> {
    let mut out = io::stdout().lock();
    let end = if text.ends_with('\n') { "" } else { "\n" };
    match write!(out, "{text}{end}").and_then(|()| out.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Code::Internal.because(format_args!("cannot write the output: {error}"))),
    }
}

/// Prints one line to standard error.
pub(crate) fn note(text: impl Display) {
    note_part(&(one_line(&text.to_string()) + "\n"));
}

/// Prints to standard error with no line break. A run goes on even if nobody reads this.
pub(crate) fn note_part(text: &str) {
    let _ = io::stderr().write_all(harmless(text).as_bytes());
}

#[cfg(test)]
mod tests {
    use super::harmless;

    #[test]
    fn escape_codes_are_spelled_out() {
        assert_eq!(
            harmless("a\x1b[2J\u{9b}\r\u{202e}é\r\n\t"),
            "a\\u001b[2J\\u009b\\u000d\\u202eé\n\t"
        );
    }

    #[test]
    fn json_keeps_its_meaning() {
        let text = "\x1b\u{7f}\u{9b}\r\n\\\u{202e}";
        let json = harmless(&serde_json::to_string(text).unwrap());
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        assert!(json.is_ascii());
    }
}
