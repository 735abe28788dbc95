//! The tool-calling agent.

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    time::Duration,
};

use graph_agents::{
    model::{INPUT_TOKENS, Llm, Message, Role, Scripted, ScriptedModel},
    tools::{Agent, Chat, Invocation, Tool, ToolAgent},
};
use graph_runtime::prelude::*;
use serde_json::{Value, json};
use tokio::sync::Barrier;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Number {
    #[schemars(range(max = 99))]
    n: u8,
}

pub(crate) fn calls<const N: usize>(calls: [(&str, Value); N]) -> Scripted {
    Scripted::ToolCalls(calls.map(|(name, arguments)| (name.to_owned(), arguments)).into())
}

fn numbers<const N: usize>(name: &str, numbers: [u8; N]) -> Scripted {
    calls(numbers.map(|n| (name, json!({ "n": n }))))
}

pub(crate) fn results(messages: &[Message]) -> Vec<String> {
    messages.iter().filter(|message| message.role == Role::Tool).map(Message::text).collect()
}

pub(crate) fn thread_of(model: &ScriptedModel, tools: Vec<Tool>) -> Thread<ToolAgent> {
    let agent = Agent::new(Llm::new(model.clone()), tools).unwrap();
    Runner::new(agent.instructions("Be brief.").max_rounds(3), MemoryStore::new()).thread("chat")
}

/// A tool that doubles a number, and the numbers that it has been given.
fn doubler(name: &str) -> (Tool, Arc<Mutex<Vec<u8>>>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let tool = Tool::new(name, "Doubles.", move |Number { n }, _| {
        log.lock().unwrap().push(n);
        async move { Ok(n * 2) }
    });
    (tool.unwrap(), seen)
}

#[tokio::test(start_paused = true)]
async fn calls_run_at_once_and_answer_in_order() {
    let all_started = Arc::new(Barrier::new(3));
    let wait = Tool::new("wait", "Waits.", move |Number { n }, _| {
        let all_started = Arc::clone(&all_started);
        async move {
            all_started.wait().await;
            tokio::time::sleep(Duration::from_secs(n.into())).await;
            Ok(format!("waited {n}"))
        }
    });
    let model = ScriptedModel::new([numbers("wait", [3, 1, 2]), "Done.".into()]);
    let chat = thread_of(&model, vec![wait.unwrap()]).invoke(Chat::user("Go.")).await.unwrap();

    assert_eq!(chat.state.answer().unwrap(), "Done.");
    let request = &model.requests()[1];
    assert_eq!(results(&request.messages), ["waited 3", "waited 1", "waited 2"]);
    assert_eq!(request.messages[0].text(), "Be brief.");
    assert_eq!(request.tools[0].parameters["properties"]["n"]["maximum"], 99);
}

#[tokio::test(start_paused = true)]
async fn what_goes_wrong_in_a_call_is_told_to_the_model() {
    let moody = Tool::new("moody", "Misbehaves.", |Number { n }, _| async move {
        match n {
            0 => Err(NodeError::msg("no such row")),
            1 => std::future::pending().await,
            _ => Ok("é".repeat(n.into())),
        }
    });
    let model = ScriptedModel::new([
        calls([
            ("mody", json!({})),
            ("moody", json!({ "n": 100 })),
            ("moody", json!("{\"n\":")),
            ("moody", json!({ "n": 0 })),
            ("moody", json!({ "n": 1 })),
            ("moody", json!({ "n": 50 })),
        ]),
        "Sorry.".into(),
    ]);
    let thread = thread_of(&model, vec![moody.unwrap().max_output_bytes(11)]);
    let chat = thread.invoke(Chat::user("Go.")).await.unwrap();
    assert_eq!(
        results(&chat.state.messages),
        [
            "Error: there is no such tool. The tools are [\"moody\"].",
            "Error: the arguments are not valid: /n: value is greater than the maximum of 99",
            "Error: the arguments are not valid: they must be a JSON object",
            "Error: no such row",
            "Error: stopped after 300s; it may have had an effect.",
            "ééééé\n[90 more bytes were cut]",
        ]
    );
}

#[tokio::test]
async fn each_call_is_approved_on_its_own() {
    let ((free, free_seen), (guarded, seen)) = (doubler("free"), doubler("guarded"));
    let guarded_calls = [1, 2, 3, 200].map(|n| ("guarded".to_owned(), json!({ "n": n })));
    let all = guarded_calls.into_iter().chain([("free".to_owned(), json!({ "n": 9 }))]);
    let model = ScriptedModel::new([Scripted::ToolCalls(all.collect()), "Done.".into()]);
    let thread = thread_of(&model, vec![free, guarded.needs_approval(true)]);

    let paused = thread.invoke(Chat::user("Go.")).await.unwrap();
    assert_eq!((paused.status, paused.questions.len()), (Status::Paused, 3));
    let id = |n: u8| {
        let prompt = json!({ "tool": "guarded", "arguments": { "n": n } });
        paused.questions.iter().find(|question| question.prompt == prompt).unwrap().id.clone()
    };
    let refusal = thread.answer(&id(1), "no").await.unwrap_err().to_string();
    assert!(refusal.contains("true, false"), "{refusal}");
    assert!(seen.lock().unwrap().is_empty());

    assert_eq!(thread.answer(&id(2), true).await.unwrap().questions.len(), 2);
    thread.answer(&id(1), false).await.unwrap();
    let done = thread.answer(&id(3), json!({ "deny": "too many" })).await.unwrap();
    assert_eq!(
        results(&done.state.messages)[..3],
        ["Error: the user denied this call.", "4", "Error: the user denied this call: too many"]
    );
    assert_eq!((&**seen.lock().unwrap(), &**free_seen.lock().unwrap()), (&[2][..], &[9][..]));
}

#[tokio::test]
async fn a_conversation_goes_on_over_turns_and_can_be_edited() {
    let model = ScriptedModel::new(["One.", "Two."]);
    let thread = thread_of(&model, vec![]);
    let say = |text| Chat::update().messages(vec![Message::user(text).with_id("first")]);
    thread.invoke(say("My secret.")).await.unwrap();
    thread.update(say("Hello.")).await.unwrap();
    let chat = thread.invoke(Chat::user("More.")).await.unwrap();

    assert_eq!(model.requests()[1].text(), "Be brief.\nHello.\nOne.\nMore.");
    assert_eq!((chat.state.messages.len(), chat.meters[INPUT_TOKENS]), (4, 9));
}

#[tokio::test]
async fn a_cancelled_turn_leaves_no_call_unanswered() {
    let model = ScriptedModel::new([numbers("guarded", [1]), "Fine.".into()]);
    let thread = thread_of(&model, vec![doubler("guarded").0.needs_approval(true)]);
    thread.invoke(Chat::user("Go.")).await.unwrap();
    thread.cancel().await.unwrap();
    thread.invoke(Chat::user("Never mind.")).await.unwrap();

    let roles: Vec<_> = model.requests()[1].messages.iter().map(|message| message.role).collect();
    assert_eq!(roles, [Role::System, Role::User, Role::Assistant, Role::Tool, Role::User]);
}

#[tokio::test]
async fn a_model_that_never_stops_meets_the_limit() {
    let model = ScriptedModel::from_fn(|_| numbers("double", [1]));
    let thread = thread_of(&model, vec![doubler("double").0]);
    thread.invoke(Chat::user("Go.")).await.unwrap_err();
    assert_eq!(thread.snapshot().await.unwrap().limit_hit, Some(ToolAgent::Think));
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test]
async fn a_budget_holds_for_one_thread_over_its_turns() {
    let llm = Llm::new(ScriptedModel::from_fn(|_| "three more words".into())).token_budget(4);
    let runner = Runner::<ToolAgent>::new(Agent::new(llm, []).unwrap(), MemoryStore::new());
    runner.thread("a").invoke(Chat::user("Go.")).await.unwrap();
    let error = runner.thread("a").invoke(Chat::user("Again.")).await.unwrap_err();
    assert!(error.to_string().contains("4 of 4 tokens"), "{error}");
    runner.thread("b").invoke(Chat::user("Go.")).await.unwrap();

    let history = runner.thread("b").history().await.unwrap();
    let step = history.iter().find(|step| step.node == Some(ToolAgent::Think)).unwrap();
    assert_eq!((step.meters["input_tokens"], step.meters["output_tokens"]), (1, 3));
}

#[test]
fn tools_that_a_provider_would_refuse_are_refused_at_once() {
    let named = |name| Tool::new(name, "", |Number { n }, _| async move { Ok(n) });
    assert!(named("two words").unwrap_err().to_string().contains("ASCII letters"));
    let bare = Tool::new("bare", "", |n: u8, _| async move { Ok(n) });
    assert!(bare.unwrap_err().to_string().contains("must be a struct"));
    let twins = ["twin", "twin"].map(|name| named(name).unwrap());
    let twins = Agent::new(Llm::new(ScriptedModel::new([""])), twins);
    assert_eq!(twins.err().unwrap().to_string(), "two tools are named \"twin\"");
}

/// Logs each call to a file in `folder`. In the process that is to be killed, call 2 hangs.
fn logging_runner(folder: &Path, model: ScriptedModel, hang: bool) -> Runner<ToolAgent> {
    let log = folder.join("log");
    let note = Tool::new("note", "Notes a number.", move |Number { n }, call: Invocation| {
        let mut log = fs::File::options().create(true).append(true).open(&log).unwrap();
        log.write_all(format!("{n} {}\n", call.idempotency_key).as_bytes()).unwrap();
        async move { if hang && n == 2 { std::future::pending().await } else { Ok(n) } }
    });
    let agent = Agent::new(Llm::new(model), [note.unwrap()]).unwrap();
    Runner::new(agent, SledStore::open(folder.join("store")).unwrap())
}

#[tokio::test]
async fn a_kill_in_mid_call_repeats_only_that_call() {
    use graph_runtime::{Activity, Event};

    if let Some(folder) = std::env::var_os("DOOMED_AGENT_FOLDER") {
        let model = ScriptedModel::new([numbers("note", [2, 1])]);
        let runner = logging_runner(folder.as_ref(), model, true);
        let mut events = runner.thread("chat").invoke(Chat::user("Go.")).stream();
        while let Some(event) = events.next().await {
            if let Event::Node { item: Some(1), activity: Activity::Updated(_), .. } =
                event.unwrap()
            {
                fs::write(Path::new(&folder).join("stored"), "").unwrap();
            }
        }
        panic!("the run was to hang until it is killed");
    }

    let folder = tempfile::tempdir().unwrap();
    let mut doomed = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "tools::a_kill_in_mid_call_repeats_only_that_call"])
        .env("DOOMED_AGENT_FOLDER", folder.path())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let stored = tokio::time::timeout(Duration::from_secs(120), async {
        while !folder.path().join("stored").exists() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });
    let stored = stored.await;
    doomed.kill().unwrap();
    doomed.wait().unwrap();
    stored.expect("the other call finishes");

    let model = ScriptedModel::new(["Done."]);
    let runner = logging_runner(folder.path(), model.clone(), false);
    let chat = runner.thread("chat").recover().await.unwrap();
    assert_eq!(results(&chat.state.messages), ["2", "1"]);
    assert_eq!((chat.status, model.requests().len()), (Status::Done, 1));

    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    let mut log: Vec<_> = log.lines().map(|line| line.split_once(' ').unwrap()).collect();
    log.sort_unstable();
    let [("1", once), ("2", first), ("2", second)] = log[..] else { panic!("{log:?}") };
    assert!(first == second && first != once, "{log:?}");
}
