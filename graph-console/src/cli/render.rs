//! Threads and steps as text for people.

use std::{borrow::Cow, sync::Arc};

use graph_runtime::Status;
use serde_json::Value;

use crate::{
    ops::{Page, QuestionView, StepView, ThreadView},
    program::Program,
    store::Location,
    terminal::one_line,
    text::excerpt,
};

/// Words commands so that they can be pasted into a shell.
pub(super) struct Hints {
    program: String,
    /// Those that say where the threads are.
    flags: String,
}

fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(Cow::Borrowed("ID"))
}

impl Hints {
    pub(super) fn new(
        own: &Program,
        companion: Option<&Arc<Program>>,
        store: Option<&Location>,
        temporal: Option<&str>,
    ) -> Self {
        let program = companion
            .map_or_else(|| own.name.clone(), |other| format!("{} {}", own.name, other.name));
        let store = store.map(|store| format!(" --store {}", quoted(&store.to_string())));
        let temporal = temporal.map(|address| format!(" --temporal {}", quoted(address)));
        Self { program, flags: store.into_iter().chain(temporal).collect() }
    }

    /// The words that come before each command.
    pub(super) fn program(&self) -> &str {
        &self.program
    }

    pub(super) fn command(&self, verb: &str, thread: &str) -> String {
        self.command_with(verb, thread, "")
    }

    fn command_with(&self, verb: &str, thread: &str, rest: &str) -> String {
        format!("{} {verb} {}{rest}{}", self.program, quoted(thread), self.flags)
    }

    /// The commands that take the thread further.
    pub(super) fn ways_on(&self, program: &Program, view: &ThreadView) -> Vec<String> {
        let command = |verb, rest: &str| self.command_with(verb, &view.thread, rest);
        let mut ways: Vec<_> = match &view.questions[..] {
            [] => Vec::new(),
            [only] => vec![command("answer", &format!(" --question {} VALUE", only.id))],
            _ => vec![command("answer", " --question ID VALUE")],
        };
        match view.status {
            Status::Paused if view.at_pause => {
                // A verdict is on the draft that was shown, however much later it is given.
                let seen = format!(" --step {}", view.step);
                ways.push(command("approve", &seen));
                ways.extend(
                    program
                        .document
                        .iter()
                        .map(|field| command("edit", &format!(" --set {field}=@FILE"))),
                );
                ways.extend(
                    program.can_reject.then(|| command("reject", &(seen + " --feedback TEXT"))),
                );
            }
            Status::Running if view.active => ways.push(command("follow", "")),
            Status::Running | Status::Failed => ways.push(command("recover", "")),
            Status::Sleeping => ways.push(command("recover", " --wait")),
            Status::Paused | Status::Done | Status::Cancelled => {}
        }
        ways
    }
}

/// Text as it stands, and anything else as JSON.
pub(super) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned)
}

/// The document and the summary. With neither, or with `in_full`, also the other fields.
pub(super) fn state(program: &Program, view: &ThreadView, in_full: bool) -> String {
    let document = program.document.as_ref().map(|field| &view.state[field]);
    let mut parts: Vec<_> =
        document.filter(|text| !text.is_null()).map(plain).into_iter().collect();
    parts.extend(view.summary.clone());
    let is_brief = document.is_some() || view.summary.is_some();
    if !is_brief || (in_full && view.summary.is_none()) {
        let others =
            program.fields.iter().filter(|field| Some(field.name) != program.document.as_deref());
        let line = |field: &graph_runtime::state::Field| {
            let value = &view.state[field.name];
            let shown = match value.as_str() {
                _ if is_brief => brief(value, 100),
                Some(text) => text.to_owned(),
                None if value.to_string().len() <= 80 => value.to_string(),
                None => plain(value),
            };
            format!("{}: {}", field.name, shown.trim_end().replace('\n', "\n  "))
        };
        parts.push(others.map(line).collect::<Vec<_>>().join("\n"));
    }
    parts
        .iter()
        .map(|part| part.trim_end())
        .filter(|part| !part.is_empty())
        .flat_map(|part| [part, "\n\n"])
        .collect()
}

fn brief(value: &Value, max: usize) -> String {
    match value {
        Value::String(text) => excerpt(text, max),
        Value::Array(items) if value.to_string().len() > max => {
            format!("{} item{}", items.len(), if items.len() == 1 { "" } else { "s" })
        }
        other => excerpt(&other.to_string(), max),
    }
}

/// Where the thread stands, in one line.
pub(super) fn standing(view: &ThreadView) -> String {
    let next = view.next.as_deref().or(view.last.as_deref()).unwrap_or("its start");
    let standing = match view.status {
        Status::Paused if view.at_pause => format!("is paused before {next}"),
        Status::Paused => format!("is paused in {next}, and waits for an answer"),
        Status::Running if view.active => format!("is running {next}"),
        Status::Running => format!("has work to do at {next}, and no run is active"),
        Status::Sleeping => {
            let until = view.deadline.map(|time| format!(" until {time:.0}"));
            format!("is sleeping in {next}{}", until.unwrap_or_default())
        }
        Status::Failed => format!("failed at {next}"),
        Status::Done | Status::Cancelled => format!("is {}", view.status),
    };
    one_line(&format!("thread {} {standing} (step {})", view.thread, view.step))
}

/// What else there is to know about where it stands, a line each.
pub(super) fn remarks(view: &ThreadView) -> Vec<String> {
    let limit = view.limit_hit.iter().map(|node| format!("{node} reached its limit of visits"));
    let meters =
        view.meters.iter().map(|(name, total)| format!("{name} {total}")).collect::<Vec<_>>();
    limit.chain((!meters.is_empty()).then(|| meters.join(", "))).collect()
}

pub(super) fn question(question: &QuestionView) -> String {
    let item = question.item.map(|item| format!("[{item}]")).unwrap_or_default();
    let until = question.deadline.map(|time| format!(", until {time:.0}")).unwrap_or_default();
    let QuestionView { node, key, id, prompt, .. } = question;
    format!("{node}{item} asks {key} (id {id}{until}):\n  {}", plain(prompt).replace('\n', "\n  "))
}

pub(super) fn threads(page: &Page) -> String {
    let rows = page.threads.iter().map(|row| {
        let next = row.next.clone().unwrap_or_else(|| "-".into());
        [
            one_line(&row.thread),
            row.status.to_string(),
            next,
            row.step.to_string(),
            format!("{:.0}", row.updated),
        ]
    });
    let header = ["THREAD", "STATUS", "NEXT", "STEP", "UPDATED"].map(String::from);
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    let widest =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; 5] = std::array::from_fn(widest);
    let line = |row: &[String; 5]| {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub(super) fn step(step: &StepView) -> String {
    let what = match (&step.node, step.kind.as_str()) {
        (Some(node), "node" | "block") => format!("{node} ({} ms)", step.duration_ms),
        (Some(node), kind) => format!("{kind} in {node}"),
        (None, kind) => kind.to_owned(),
    };
    let writes = step.update.iter().map(|write| {
        let how = if write.reducer == "set" { "=" } else { &write.reducer };
        format!("{} {how} {}", write.field, brief(&write.value, 80))
    });
    let details = writes
        .chain(
            step.answers
                .iter()
                .map(|given| format!("answered {}: {}", given.key, brief(&given.answer, 80))),
        )
        .chain(step.retries.iter().map(|error| format!("retried: {}", one_line(error))))
        .chain(step.error.iter().map(|error| format!("error: {}", one_line(error))))
        .chain(step.meters.iter().map(|(name, amount)| format!("{name} +{amount}")));
    let heading = format!("{:>4}  {:.0}  {what}\n", step.step, step.time);
    details.fold(heading, |text, detail| text + "        " + &detail + "\n")
}
