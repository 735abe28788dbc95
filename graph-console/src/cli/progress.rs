//! What a run does, on standard error.

use std::io::{IsTerminal, stderr};

use crate::{
    ops::{ActivityKind, ActivityView},
    terminal::{note, note_part},
    text::excerpt,
};

const MAX_LINE: usize = 400;

#[derive(Default)]
pub(super) struct Progress {
    /// Whether streamed tokens have left a line unfinished.
    is_mid_line: bool,
}

impl Progress {
    pub(super) fn show(&mut self, activity: &ActivityView) {
        // Tokens of items that run at once would be shuffled together.
        if let Some(token) = activity.value["token"].as_str().filter(|_| activity.item.is_none()) {
            if stderr().is_terminal() {
                note_part(token);
                self.is_mid_line = true;
            }
            return;
        }
        let line =
            match (activity.kind, activity.value.as_str().map(|text| excerpt(text, MAX_LINE))) {
                (ActivityKind::Started, _) if stderr().is_terminal() => "…".to_owned(),
                (ActivityKind::Retrying, Some(error)) => format!("{error}; trying again"),
                (ActivityKind::Failed, Some(error)) => format!("failed: {error}"),
                (_, Some(text)) => text,
                (_, None) => return,
            };
        let calls: String = activity.calls.iter().flat_map(|call| [call, "/"]).collect();
        let item = activity.item.map(|item| format!("[{item}]")).unwrap_or_default();
        self.end_line();
        note(format_args!("{calls}{}{item}: {line}", activity.node));
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            note("");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.end_line();
    }
}
