//! Reading what a person types in reply to a prompt, and nothing from before it.

use std::io::{self, stdin};

#[cfg(unix)]
use rustix::termios::{self, LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex};
use tokio::task::spawn_blocking;

use crate::terminal::{note, note_part};

/// A line, together with the lines that were pasted with it. `None` at the end of the input.
pub(super) async fn ask(prompt: &str) -> Option<String> {
    // What was typed ahead is no verdict on what has only now been shown.
    #[cfg(unix)]
    termios::tcflush(stdin(), QueueSelector::IFlush).ok()?;
    note_part(prompt);
    let text = spawn_blocking(read).await.ok()?.ok().filter(|text| !text.is_empty());
    if text.is_none() {
        note("");
    }
    Some(text?.trim_end_matches(['\r', '\n']).to_owned())
}

fn read() -> io::Result<String> {
    let mut text = String::new();
    // A paste may end within a line, which the person then finishes.
    while stdin().read_line(&mut text)? > 0 {
        #[cfg(unix)]
        read_pasted(&mut text)?;
        if text.ends_with('\n') {
            break;
        }
    }
    Ok(text)
}

/// Reads until the terminal has been silent for a tenth of a second.
#[cfg(unix)]
fn read_pasted(text: &mut String) -> io::Result<()> {
    let by_line = termios::tcgetattr(stdin())?;
    let mut at_once = by_line.clone();
    at_once.local_modes.remove(LocalModes::ICANON);
    at_once.special_codes[SpecialCodeIndex::VMIN] = 0;
    at_once.special_codes[SpecialCodeIndex::VTIME] = 1;
    termios::tcsetattr(stdin(), OptionalActions::Now, &at_once)?;
    let read = io::Read::read_to_string(&mut stdin(), text);
    termios::tcsetattr(stdin(), OptionalActions::Now, &by_line)?;
    read.map(drop)
}
