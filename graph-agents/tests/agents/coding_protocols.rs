//! What the programs' events mean, where the real ones cannot be made to send them on demand.

use graph_agents::{
    coding::{Agent, AgentError, Answer, ClaudeCode, Codex, Conversation, Task},
    command::Command,
};
use graph_runtime::prelude::*;
use serde_json::{Value, json};

const ID: &str = "11111111-1111-4111-8111-111111111111";

fn printing(events: &[Value]) -> Command {
    let lines = events.iter().map(|event| format!("{event}\n")).collect::<String>();
    Command::shell(r#"echo "a warning"; printf %s "$EVENTS""#).env("EVENTS", lines).env_clear()
}

fn codex_events(id: &str) -> [Value; 5] {
    let say = |text| json!({ "type": "item.completed", "item": { "type": "agent_message", "text": text } });
    [
        json!({ "type": "thread.started", "thread_id": id }),
        say("Looking."),
        json!({ "type": "error", "message": "Reconnecting" }),
        say("Done."),
        json!({ "type": "turn.completed", "usage": {} }),
    ]
}

async fn ask(agent: Agent, conversation: Option<(&str, &str)>) -> NodeResult<Answer<String>> {
    let conversation: Option<Conversation> = conversation.map(|(agent, id)| {
        let spent = json!({ "input_tokens": 0, "output_tokens": 0 });
        serde_json::from_value(json!({ "agent": agent, "id": id, "spent": spent })).unwrap()
    });
    agent.text(&Context::test(()), "ask", Task::new("go", ".").conversation(conversation)).await
}

#[tokio::test]
async fn codex_answers_with_its_last_message_despite_an_error_event() {
    let answer = ask(Agent::new(Codex::new(printing(&codex_events(ID)))), None).await.unwrap();
    assert_eq!((&*answer.output, &*answer.conversation.id), ("Done.", ID));
}

#[tokio::test]
async fn a_turn_that_does_not_complete_is_an_error_whatever_the_exit_code() {
    let error =
        ask(Agent::new(Codex::new(printing(&codex_events(ID)[..4]))), None).await.unwrap_err();
    assert_eq!(error.to_string(), "codex failed: it gave no result and exited with code 0");
    let crash = Command::shell("echo 'unknown option' >&2; exit 2");
    let error = ask(Agent::new(ClaudeCode::new(crash)), None).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "claude failed: it gave no result and exited with code 2\nunknown option"
    );
}

#[tokio::test]
async fn a_conversation_never_starts_afresh_in_silence() {
    let codex = |id| Agent::new(Codex::new(printing(&codex_events(id))));
    let swapped = ask(codex("another"), Some(("codex", ID))).await.unwrap_err();
    assert_eq!(swapped.downcast_ref(), Some(&AgentError::Lost(ID.into())));
    let no_uuid = ask(codex("--last"), Some(("codex", "--last"))).await.unwrap_err();
    assert_eq!(no_uuid.downcast_ref(), Some(&AgentError::Lost("--last".into())));
    let foreign = ask(codex(ID), Some(("claude", ID))).await.unwrap_err();
    assert_eq!(foreign.to_string(), "codex cannot continue a conversation of claude");
}

#[tokio::test]
async fn claudes_success_can_be_an_error_and_its_message_holds_no_key() {
    for (status, fatal) in [(401, true), (429, false), (500, false)] {
        let result = json!({
            "type": "result", "subtype": "success", "is_error": true,
            "api_error_status": status, "result": "refused key sk-123456789",
        });
        let command = printing(&[result]).env("ANTHROPIC_API_KEY", "sk-123456789");
        let error = ask(Agent::new(ClaudeCode::new(command)), None).await.unwrap_err();
        assert_eq!(
            (&*error.to_string(), error.is_fatal()),
            ("claude failed: refused key [key]", fatal)
        );
    }
}

#[tokio::test]
async fn a_missing_program_is_named_and_not_retried() {
    let error =
        ask(Agent::new(ClaudeCode::new(Command::new("/no/such/claude"))), None).await.unwrap_err();
    assert!(
        error.is_fatal() && error.to_string().starts_with("cannot run `/no/such/claude`"),
        "{error}"
    );
}
