//! The two reports. maud escapes every value, so a request or a verdict stays text.

use std::{borrow::Cow, path::Path};

use maud::{DOCTYPE, PreEscaped, html};
use serde_json::json;

use crate::Triage;

const STYLE: &str = "
    body { font: 16px/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
    img { width: 100%; border: 1px solid #ccc }
    p, li { white-space: pre-wrap; overflow-wrap: anywhere }
";

pub(crate) fn json(Triage { date, ranking, rejected, .. }: &Triage) -> String {
    format!("{:#}\n", json!({ "date": date, "ranking": ranking, "rejected": rejected }))
}

pub(crate) fn html(Triage { date, ranking, rejected, .. }: &Triage) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { "Designs of " (date) }
            style { (PreEscaped(STYLE)) }
            h1 { "Designs of " (date) }
            h2 { "Ranked: " (ranking.len()) }
            @for (index, design) in ranking.iter().enumerate() {
                h3 { (index + 1) ". " (name(&design.file)) ": " (design.score) " of 10" }
                p { b { "Request: " } (design.request) }
                p { b { "Verdict: " } (design.reason) }
                img src=(design.screenshot) alt={ "A screenshot of " (name(&design.file)) };
            }
            h2 { "Rejected: " (rejected.len()) }
            @for design in rejected {
                h3 { (name(&design.file)) }
                ul { @for reason in &design.reasons { li { (reason) } } }
            }
        }
    };
    page.into_string()
}

fn name(file: &Path) -> Cow<'_, str> {
    file.file_name().unwrap_or_default().to_string_lossy()
}
