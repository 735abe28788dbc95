//! What each node does.

use std::collections::BTreeSet;

use graph_agents::{
    model::Request,
    search::{Found, NOT_A_SOURCE},
};
use graph_examples::Library;
use graph_runtime::prelude::*;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Note, Study, StudyUpdate};

const PASSAGES_PER_SUBTOPIC: usize = 6;

type Cx = Context<Library>;

#[derive(Deserialize, JsonSchema)]
struct Plan {
    /// Each a search query of a few words.
    #[schemars(length(min = 1, max = 6), inner(length(min = 1)))]
    subtopics: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Review {
    /// What the question asks and the notes do not answer. Empty if nothing is missing.
    #[schemars(length(max = 6))]
    gaps: Vec<String>,
}

/// The task, then all that is known so far.
fn briefing(task: &str, state: &Study) -> Request {
    let Study { question, notes, dead_ends, gaps, .. } = state;
    let known =
        json!({ "question": question, "notes": notes, "dead_ends": dead_ends, "gaps": gaps });
    Request::new().system(task).user(known.to_string())
}

pub(crate) async fn plan(state: &Study, cx: &Cx) -> NodeResult<StudyUpdate> {
    let task = "Plan the research: split the question into subtopics. If there are gaps, cover \
                only those, in other words than the dead ends.";
    let plan: Plan = cx.deps().llm.typed(cx, briefing(task, state)).await?;
    let is_new = |subtopic: &String| state.notes.iter().all(|note| note.subtopic != *subtopic);
    Ok(Study::update().subtopics(plan.subtopics.into_iter().unique().filter(is_new).collect()))
}

pub(crate) async fn gather(_: &Study, cx: &Cx, subtopic: String) -> NodeResult<(String, Found)> {
    let found = cx.deps().search.search(&subtopic, PASSAGES_PER_SUBTOPIC).await?;
    Ok((subtopic, found))
}

pub(crate) fn not_researched(_: &Study, subtopic: String, error: &NodeError) -> StudyUpdate {
    Study::update().dead_ends(vec![format!("{subtopic}: {error}")])
}

pub(crate) async fn take_notes(
    state: &Study,
    cx: &Cx,
    (subtopic, Found { hits, warnings }): (String, Found),
) -> NodeResult<StudyUpdate> {
    let update = Study::update().warnings(warnings);
    if hits.is_empty() {
        return Ok(update.dead_ends(vec![format!("{subtopic}: nothing was found")]));
    }
    let material = json!({ "question": state.question, "subtopic": subtopic, "passages": hits });
    let request = Request::new()
        .system("Take notes on the subtopic from the passages alone, naming each fact's source.")
        .user(material.to_string());
    let text = cx.deps().llm.text(cx, request).await?;
    let sources = hits.into_iter().map(|hit| hit.source).unique().collect();
    Ok(update.notes(vec![Note { subtopic, text, sources }]))
}

pub(crate) async fn review(state: &Study, cx: &Cx) -> NodeResult<StudyUpdate> {
    if state.notes.is_empty() {
        return Ok(Study::update().gaps(vec![state.question.clone()]));
    }
    let task = "Review the notes: name the gaps that still keep them from answering the question.";
    let review: Review = cx.deps().llm.typed(cx, briefing(task, state)).await?;
    Ok(Study::update().gaps(review.gaps))
}

pub(crate) async fn report(state: &Study, cx: &Cx) -> NodeResult<StudyUpdate> {
    let task = "Report in Markdown: answer the question from the notes alone, citing sources.";
    // With no notes, a model could only make an answer up.
    let body = if state.notes.is_empty() {
        "Nothing was found.".to_owned()
    } else {
        cx.deps().llm.text(cx, briefing(task, state)).await?
    };
    let sources: BTreeSet<_> = state.notes.iter().flat_map(|note| &note.sources).collect();
    let appendix = [
        section("Open gaps", &state.gaps),
        section("Dead ends", &state.dead_ends),
        section("Not searched", &state.warnings),
        section("Sources consulted", sources),
    ];
    Ok(Study::update().report(format!("{body}\n{}\n{NOT_A_SOURCE}\n", appendix.concat())))
}

fn section<'a>(title: &str, items: impl IntoIterator<Item = &'a String>) -> String {
    let list: String = items.into_iter().map(|item| format!("- {item}\n")).collect();
    if list.is_empty() { list } else { format!("\n## {title}\n\n{list}") }
}
