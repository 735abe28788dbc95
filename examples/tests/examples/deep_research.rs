use graph_agents::model::{Scripted, ScriptedModel};
use serde_json::{Value, json};

use crate::support::ScriptedProgram;

/// Each round is the planner's subtopics and the reviewer's gaps. The last one repeats.
fn deep_research(rounds: &'static [(&[&str], &[&str])]) -> ScriptedProgram {
    let mut plans = 0;
    let model = ScriptedModel::from_fn(move |request| {
        let text = request.text();
        plans += usize::from(text.starts_with("Plan"));
        let (subtopics, gaps) = rounds[plans.min(rounds.len()) - 1];
        match text.split(' ').next() {
            Some("Plan") => json!({ "subtopics": subtopics }).into(),
            Some("Take") if text.contains("Otters hold hands") => "They hold hands.".into(),
            Some("Take") if text.contains("Beavers build dams") => "They build dams.".into(),
            Some("Review") => json!({ "gaps": gaps }).into(),
            Some("Report") => "The report.".into(),
            _ => Scripted::error(400, "the script does not expect this"),
        }
    });
    let program = ScriptedProgram::new(env!("CARGO_BIN_EXE_deep-research"), model);
    program.write("otters.md", "Otters hold hands while they sleep, so that none drifts away.");
    program.write("beavers.md", "Beavers build dams from branches and mud to make a deep pond.");
    program
}

fn report(thread: &Value) -> &str {
    assert_eq!(thread["status"], "done");
    thread["state"]["report"].as_str().unwrap()
}

#[test]
fn each_subtopic_has_a_researcher() {
    let program = deep_research(&[(&["otters", "beavers", "otters"], &[])]);
    let done = program.run(&["How do river animals live?"]);

    let expected = "The report.\n\n## Sources consulted\n\n- beavers.md\n- otters.md\n";
    assert!(report(&done).starts_with(expected), "{done}");
    assert_eq!((program.asked("Plan").len(), program.asked("Take").len()), (1, 2));
    assert!(program.asked("Report")[0].contains("They build dams."));
}

#[test]
fn a_gap_leads_to_another_round_that_repeats_nothing() {
    let program = deep_research(&[(&["otters"], &["Who builds?"]), (&["otters", "beavers"], &[])]);
    let done = program.run(&["How do river animals live?"]);

    assert!(program.asked("Plan")[1].contains("Who builds?"));
    assert_eq!(program.asked("Take").len(), 2);
    assert!(report(&done).contains("beavers.md") && !report(&done).contains("Open gaps"));
}

#[test]
fn gaps_that_outlast_the_limit_are_reported() {
    let program = deep_research(&[(&["otters", "zebras"], &["What of zebras?"])]);
    let done = program.run(&["How do animals live?"]);

    assert_eq!(program.asked("Plan").len(), 3);
    let expected =
        "## Open gaps\n\n- What of zebras?\n\n## Dead ends\n\n- zebras: nothing was found\n\n";
    assert!(report(&done).contains(expected), "{done}");
}

#[test]
fn when_every_search_fails_nothing_is_made_up() {
    let program = deep_research(&[(&["otters"], &[])]);
    // The model's server has no search route.
    let done =
        program.run(&["Otters?", "--search", "searxng", "--search-url", program.server.url()]);

    assert!(
        report(&done).starts_with("Nothing was found.") && report(&done).contains("404"),
        "{done}"
    );
    assert_eq!(program.server.requests().len(), program.asked("Plan").len());
}
