//! What each node does. The thinking is in `model` or, without one, in `offline`.

use std::collections::HashSet;

use futures::future::join_all;
use graph_agents::search::Hit;
use graph_runtime::prelude::*;
use itertools::Itertools;

use crate::{Finding, Research, ResearchUpdate, Tools, model, offline, publish::write_new_file};

const FINDINGS_PER_ROUND: usize = 12;

pub(crate) type Cx = Context<Tools>;

pub(crate) async fn plan(state: &Research, cx: &Cx) -> NodeResult<ResearchUpdate> {
    let queries = match cx.deps().llm()? {
        Some(llm) => model::plan(&llm, state, cx).await?,
        None => offline::plan(state),
    };
    Ok(Research::update().mode(cx.deps().mode.as_str()).queries(queries))
}

pub(crate) async fn search(state: &Research, cx: &Cx) -> NodeResult<ResearchUpdate> {
    let search = cx.deps().search()?;
    // Asking past what is known lets a repeated query go deeper.
    let limit = state.findings.len() + FINDINGS_PER_ROUND;
    let results = join_all(state.queries.iter().map(|query| search.search(query, limit))).await;

    let (mut lists, mut problems) = (Vec::new(), Vec::new());
    for (query, result) in state.queries.iter().zip(results) {
        match result {
            Ok(found) => {
                problems.extend(found.warnings);
                if found.hits.is_empty() {
                    problems.push(format!("nothing was found for {query:?}"));
                }
                lists.push(found.hits);
            }
            Err(error) => problems.push(format!("the search for {query:?} failed: {error}")),
        }
    }
    for problem in problems.iter().unique().filter(|problem| !state.problems.contains(problem)) {
        cx.emit(problem);
    }
    Ok(round(best_new_hits(state, &lists), problems))
}

pub(crate) fn search_failed(_: &Research, error: &NodeError) -> ResearchUpdate {
    round(Vec::new(), vec![format!("the search failed: {error}")])
}

fn round(findings: Vec<Finding>, problems: Vec<String>) -> ResearchUpdate {
    Research::update()
        .attempts(1)
        .new_findings(findings.len())
        .findings(findings)
        .problems(problems)
}

/// Takes from each query's hits in turn, passing over what is known.
fn best_new_hits(state: &Research, lists: &[Vec<Hit>]) -> Vec<Finding> {
    let known: HashSet<_> = state.findings.iter().map(|Finding(hit)| &hit.text).collect();
    let ranked = lists
        .iter()
        .flat_map(|hits| hits.iter().filter(|hit| !known.contains(&hit.text)).enumerate());
    let hits = ranked.sorted_by_key(|&(rank, _)| rank).map(|(_, hit)| hit);
    hits.unique_by(|hit| &hit.text).take(FINDINGS_PER_ROUND).cloned().map(Finding).collect()
}

pub(crate) async fn write(state: &Research, cx: &Cx) -> NodeResult<ResearchUpdate> {
    let draft = match cx.deps().llm()? {
        Some(llm) => model::write(&llm, state, cx).await?,
        None => offline::write(state),
    };
    Ok(Research::update().draft(draft).approved(false))
}

pub(crate) async fn critique(state: &Research, cx: &Cx) -> NodeResult<ResearchUpdate> {
    let verdict = match cx.deps().llm()? {
        Some(llm) => model::critique(&llm, state, cx).await?,
        None => offline::critique(state),
    };
    let update = Research::update().score(verdict.score).critique(verdict.reason);
    Ok(if verdict.missing.is_empty() { update } else { update.queries(verdict.missing) })
}

pub(crate) async fn publish(state: &Research, cx: &Cx) -> NodeResult<ResearchUpdate> {
    let (folder, name) = (cx.deps().out.clone(), cx.thread_id().to_owned());
    let draft = state.draft.clone();
    let path =
        tokio::task::spawn_blocking(move || write_new_file(&folder, &name, &draft)).await??;
    Ok(Research::update().published(Some(path.display().to_string())))
}
