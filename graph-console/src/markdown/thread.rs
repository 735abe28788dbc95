//! A thread's latest state, and its log.

use serde_json::Value;

use super::{code, fenced};
use crate::{
    ops::{StepView, ThreadView},
    program::Program,
};

/// Every value stands in code, so that no text can pass for a heading or an entry of the log.
pub(crate) fn thread(
    program: &Program,
    view: &ThreadView,
    steps: &[StepView],
    ways_on: &[String],
) -> String {
    let mut page = format!(
        "# Thread {}\n\n- Status: {}\n- Step: {}\n",
        code(&view.thread),
        view.status,
        view.step
    );
    for (label, value) in
        [("Next", &view.next), ("Limit reached at", &view.limit_hit), ("Error", &view.error)]
    {
        page.extend(value.iter().map(|value| format!("- {label}: {}\n", code(value))));
    }
    page.extend(view.deadline.map(|deadline| format!("- Deadline: {deadline}\n")));
    page += "\n";
    for question in &view.questions {
        page += &format!("## Question {}\n\n", code(&question.id));
        page += &format!(
            "{} asks {}:\n\n{}",
            code(&question.node),
            code(&question.key),
            block(&question.prompt)
        );
    }
    if !ways_on.is_empty() {
        page += &format!("## To go on\n\n{}", fenced("sh", &ways_on.join("\n")));
    }
    page += "## State\n\n";
    for field in program.fields {
        page += &format!("### {}\n\n{}", field.name, block(&view.state[field.name]));
    }
    page += "## Log\n\n";
    page.extend(steps.iter().map(entry));
    page
}

fn block(value: &Value) -> String {
    match value.as_str() {
        Some(text) => fenced("text", text),
        None => fenced("json", &format!("{value:#}")),
    }
}

fn entry(step: &StepView) -> String {
    let node = step.node.as_ref().map(|node| format!(" {}", code(node))).unwrap_or_default();
    let json = |value: &Value| code(&value.to_string());
    let details =
        (step
            .answers
            .iter()
            .map(|given| format!("answer to {}: {}", code(&given.key), json(&given.answer))))
        .chain(step.retries.iter().map(|error| format!("retried after {}", code(error))))
        .chain(step.error.iter().map(|error| format!("error: {}", code(error))))
        .chain(step.update.iter().map(|write| {
            format!("{} {}: {}", write.reducer, code(&write.field), json(&write.value))
        }));
    let heading = format!("- Step {}, {:.0}: {}{node}\n", step.step, step.time, step.kind);
    details.fold(heading, |entry, detail| entry + "  - " + &detail + "\n")
}
