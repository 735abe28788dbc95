use graph_agents::model::{Role, Scripted, ScriptedModel};
use serde_json::{Value, json};

use crate::support::ScriptedProgram;

/// The planner gives `plans` in order and the reviewer `verdicts`. The last of each repeats.
fn orchestrator(plans: &[Value], verdicts: &'static [&str]) -> ScriptedProgram {
    fn next<T: Clone>(script: &mut Vec<T>) -> T {
        if script.len() > 1 { script.remove(0) } else { script[0].clone() }
    }
    let (mut plans, mut verdicts) = (plans.to_vec(), verdicts.to_vec());
    let model = ScriptedModel::from_fn(move |request| {
        let last = request.messages.last().unwrap();
        match request.text().split(' ').next() {
            Some("Plan") => next(&mut plans).into(),
            Some("Research") if last.role == Role::Tool => last.text().into(),
            Some("Research") => Scripted::tool_call("search", json!({ "query": "venue" })),
            Some("Draft") => "A draft.".into(),
            Some("Criticize") => "A risk.".into(),
            _ => {
                let verdict = next(&mut verdicts);
                json!({ "result": "The plan.", "verdict": verdict, "concern": "Which day?" }).into()
            }
        }
    });
    let program = ScriptedProgram::new(env!("CARGO_BIN_EXE_orchestrator"), model);
    program.write("venue.md", "The venue on the harbour seats forty guests and has a kitchen.");
    program
}

fn speakers(thread: &Value) -> Vec<&str> {
    let log = thread["state"]["log"].as_array().unwrap();
    log.iter().map(|entry| entry["from"].as_str().unwrap()).collect()
}

#[test]
fn only_the_chosen_workers_run_and_nobody_is_asked() {
    let plan = json!({ "researcher": "Find the venue.", "critic": "Find risks." });
    let program = orchestrator(&[json!({}), plan], &["done"]);
    let done = program.run(&["Plan a party."]);

    assert_eq!((&done["status"], &done["state"]["result"]), (&json!("done"), &json!("The plan.")));
    assert_eq!(speakers(&done), ["researcher", "critic"]);
    let review = &program.asked("Review")[0];
    assert!(review.contains("seats forty guests") && review.contains("A risk."), "{review}");
}

#[test]
fn rework_goes_back_to_the_planner() {
    let plans = [json!({ "writer": "Draft it." }), json!({ "critic": "Check it." })];
    let program = orchestrator(&plans, &["rework", "done"]);
    assert_eq!(speakers(&program.run(&["Plan a party."])), ["writer", "critic"]);
    assert!(program.asked("Plan")[1].contains("Which day?"));
}

#[test]
fn the_persons_answer_steers_the_next_round() {
    let program = orchestrator(&[json!({ "writer": "Draft it." })], &["ask_person", "done"]);
    let paused = program.run(&["Plan a party."]);
    assert_eq!(paused["status"], "paused");
    assert_eq!(paused["questions"][0]["prompt"], "Which day?");

    // A number is an answer in words too.
    let done = program.cli.json(&["answer", "t", "2031"]);
    assert_eq!(
        (&done["status"], speakers(&done)),
        (&json!("done"), vec!["writer", "person", "writer"])
    );
    assert!(program.asked("Plan")[1].contains("2031"));
}

#[test]
fn endless_rework_goes_to_the_person_and_then_ends_unaccepted() {
    let program = orchestrator(&[json!({ "writer": "Draft it." })], &["rework"]);
    let mut thread = program.run(&["Plan a party."]);
    for rounds in [3, 6, 9] {
        assert!(thread["questions"][0]["prompt"].as_str().unwrap().starts_with("Rework has not"));
        assert_eq!(program.asked("Plan").len(), rounds);
        thread = program.cli.json(&["answer", "t", "Try again."]);
    }
    assert_eq!((&thread["status"], program.asked("Plan").len()), (&json!("done"), 12));
    assert!(program.cli.text(&["show", "t"]).contains("has not accepted"));
}
