//! The real Claude Code and Codex, against a scripted model. `.ci/coding-agents` runs these.

mod bench;
mod server;

use std::{fs, process::Stdio};

use axum::http::StatusCode;
use bench::{Bench, Program, Setting};
use graph_agents::{
    coding::{AgentError, Answer, Conversation, Sandbox, Task},
    model::{COST_MICRODOLLARS, INPUT_TOKENS, OUTPUT_TOKENS},
};
use graph_runtime::prelude::*;
use serde_json::json;
use server::Reply::{self, Say};

use crate::{
    coding::{Job, JobGraph, Verdict},
    command::eventually,
};

/// Makes a test for each program from each of these functions.
macro_rules! for_both {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            for_both!(@test claude, Claude, $name);
            for_both!(@test codex, Codex, $name);
        }
    )*};
    (@test $test:ident, $program:ident, $name:ident) => {
        #[tokio::test]
        #[ignore = "needs the real program: run .ci/coding-agents"]
        async fn $test() {
            super::$name(super::Bench::new(super::Program::$program).await).await;
        }
    };
}

for_both!(
    an_edit_is_made,
    a_denied_edit_is_an_error,
    typed_output_is_checked,
    missing_output_is_an_error,
    an_api_error_is_an_error,
    conversations_go_on_and_are_metered_once,
    a_lost_conversation_is_an_error,
    a_killed_run_continues_its_conversation,
    cancelling_ends_a_running_tool,
);

async fn text(bench: &Bench, task: Task) -> NodeResult<Answer<String>> {
    bench.setting.agent().text(&Context::test(()), "task", task).await
}

fn assert_denied(result: NodeResult<Answer<String>>) {
    let error = result.unwrap_err();
    assert!(matches!(error.downcast_ref(), Some(AgentError::Denied(_))), "{error}");
}

async fn an_edit_is_made(bench: Bench) {
    bench.server.will([bench.write(&bench.path("new.txt")), Say("Written.")]);
    let (cx, task) = (Context::test(()), bench.task("/clear --help $(ls)").sandbox(Sandbox::Edit));
    let answer = bench.setting.agent().text(&cx, "task", task.model("chosen-model")).await.unwrap();
    assert_eq!(answer.output, "Written.");
    assert_eq!(fs::read_to_string(bench.path("new.txt")).unwrap(), "written\n");
    assert!(bench.server.last_request().contains("/clear --help $(ls)"));
    assert_eq!(bench.server.requests()[0]["model"], "chosen-model");
    assert!(cx.emitted()[0].as_str().unwrap().contains("new.txt"));
}

async fn a_denied_edit_is_an_error(bench: Bench) {
    bench.server.will([Say("Hello.")]);
    let editing =
        text(&bench, bench.task("Hello.").sandbox(Sandbox::Edit)).await.unwrap().conversation;

    let (inside, outside) = (bench.path("inside.txt"), bench.setting.home.join("outside.txt"));
    for (path, sandbox) in [(&inside, Sandbox::ReadOnly), (&outside, Sandbox::Edit)] {
        bench.server.will([bench.write(path), Say("All done!")]);
        assert_denied(
            text(&bench, bench.task("Write.").sandbox(sandbox).conversation(editing.clone())).await,
        );
        assert!(!path.exists());
    }

    // An earlier turn's denial is not held against this one.
    bench.server.will([bench.write(&inside), Say("Written.")]);
    text(&bench, bench.task("Write.").sandbox(Sandbox::Edit).conversation(editing)).await.unwrap();
    assert!(inside.exists());
}

async fn typed_output_is_checked(bench: Bench) {
    bench
        .server
        .will([bench.typed(r#"{"score": 11}"#), bench.typed(r#"{"score": 9, "note": null}"#)]);
    let answer =
        bench.setting.agent().typed(&Context::test(()), "task", bench.task("Score it.")).await;
    assert_eq!(answer.map(|answer| answer.output).ok(), Some(Verdict { score: 9, note: None }));
    let requests = bench.server.requests();
    assert_eq!(requests.len(), 2);
    if bench.setting.program == Program::Codex {
        let schema = &requests[0]["text"]["format"]["schema"];
        assert_eq!(
            (schema["required"].as_array().unwrap().len(), &schema["additionalProperties"]),
            (2, &json!(false))
        );
    }
}

async fn missing_output_is_an_error(bench: Bench) {
    bench.server.will([Say("I would rather not.")]);
    let answer = bench
        .setting
        .agent()
        .typed::<Verdict>(&Context::test(()), "task", bench.task("Score it."))
        .await;
    let error = answer.unwrap_err().to_string();
    assert!(error.contains("without an answer") || error.contains("no valid answer"), "{error}");
}

async fn an_api_error_is_an_error(bench: Bench) {
    bench.server.will([Reply::Refuse(StatusCode::BAD_REQUEST)]);
    let error = text(&bench, bench.task("Hello.")).await.unwrap_err();
    assert!(error.to_string().contains("scripted refusal"), "{error}");
}

async fn conversations_go_on_and_are_metered_once(bench: Bench) {
    let (agent, cx) = (bench.setting.agent(), Context::test(()));
    bench.server.will([Say("A heron."), Say("A walrus."), Say("Grey.")]);
    let bird = agent.text(&cx, "bird", bench.task("Name a bird.")).await.unwrap().conversation;
    agent.text(&cx, "seal", bench.task("Name a seal.")).await.unwrap();
    let colour =
        agent.text(&cx, "colour", bench.task("Its colour?").conversation(bird.clone())).await;
    assert_eq!(colour.unwrap().conversation.id, bird.id);
    let request = bench.server.last_request();
    assert!(request.contains("A heron.") && !request.contains("walrus"));

    assert_eq!((cx.metered(INPUT_TOKENS), cx.metered(OUTPUT_TOKENS)), (300, 30));
    assert_eq!(
        bird.spent.microdollars.is_some_and(|cost| cost > 0),
        bench.setting.program == Program::Claude
    );
    assert_eq!(cx.metered(COST_MICRODOLLARS), 3 * bird.spent.microdollars.unwrap_or(0));
}

async fn a_lost_conversation_is_an_error(bench: Bench) {
    bench.server.will([Say("Hello.")]);
    let mut lost: Conversation = text(&bench, bench.task("Hello.")).await.unwrap().conversation;
    lost.id = "11111111-1111-4111-8111-111111111111".into();
    let error = text(&bench, bench.task("Again.").conversation(lost.clone())).await.unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&AgentError::Lost(lost.id)), "{error}");
}

fn stored_thread(setting: &Setting) -> Thread<JobGraph> {
    let store = SledStore::open(setting.home.join("runs")).unwrap();
    Runner::<JobGraph>::new(setting.agent(), store).thread("t")
}

/// Not a test of its own: the process that the next one kills.
#[tokio::test]
#[ignore = "started by a_killed_run_continues_its_conversation"]
async fn doomed_process() {
    let setting: Setting = serde_json::from_str(&std::env::var("SETTING").unwrap()).unwrap();
    let job = Job::update().prompt("Write the notes.").folder(setting.folder.clone());
    stored_thread(&setting).invoke(job).await.unwrap();
}

async fn a_killed_run_continues_its_conversation(bench: Bench) {
    bench.server.will([bench.write(&bench.path("before-the-kill.txt")), Reply::Hang]);
    let mut doomed = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "real_agents::doomed_process"])
        .env("SETTING", json!(bench.setting).to_string())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the edit is made", || bench.server.requests().len() == 2).await;
    doomed.kill().unwrap();
    doomed.wait().unwrap();

    bench.server.will([Say("Finished.")]);
    let state = stored_thread(&bench.setting).recover().await.unwrap().state;
    assert_eq!(state.answer, "Finished.");
    let request = bench.server.last_request();
    assert!(
        request.contains("before-the-kill.txt")
            && request.contains("Your last turn did not finish")
    );
}

/// Claude Code's shell is outside its process group, and Codex is the child of a wrapper.
async fn cancelling_ends_a_running_tool(bench: Bench) {
    bench
        .server
        .will([bench.shell("sh -c 'echo $$ > id; mv id ids; exec sleep 120'"), Reply::Hang]);
    tokio::select! {
        result = text(&bench, bench.task("Wait.").sandbox(Sandbox::Unrestricted)) => panic!("{result:?}"),
        () = eventually("the tool runs", || bench.path("ids").exists()) => {}
    }
    eventually("the tool is gone", || crate::command::alive(&bench.setting.folder) == 0).await;
}

#[tokio::test]
#[ignore = "needs the real program: run .ci/coding-agents"]
async fn claude_runs_no_hook_of_the_folder() {
    let bench = Bench::new(Program::Claude).await;
    let hook = json!([{ "hooks": [{ "type": "command", "command": "touch hooked" }] }]);
    fs::create_dir(bench.path(".claude")).unwrap();
    fs::write(
        bench.path(".claude/settings.json"),
        json!({ "hooks": { "SessionStart": hook } }).to_string(),
    )
    .unwrap();
    bench.server.will([Say("Hello.")]);
    text(&bench, bench.task("Hello.")).await.unwrap();
    assert!(!bench.path("hooked").exists());
}

#[tokio::test]
#[ignore = "needs the real program: run .ci/coding-agents"]
async fn claude_attaches_no_file_that_a_prompt_mentions() {
    let bench = Bench::new(Program::Claude).await;
    let outside = bench.setting.home.join("outside.txt");
    fs::write(&outside, "a walrus").unwrap();
    bench.server.will([Say("Hello.")]);
    text(&bench, bench.task(&format!("The tests printed @{}", outside.display()))).await.unwrap();
    assert!(!bench.server.last_request().contains("a walrus"));
}

#[tokio::test]
#[ignore = "needs the real program: run .ci/coding-agents"]
async fn codex_is_caught_however_it_edits() {
    let bench = Bench::new(Program::Codex).await;
    let patch = "*** Begin Patch\n*** Add File: new.txt\n+written\n*** End Patch";
    let edits = [
        bench.shell(&format!("apply_patch <<'END'\n{patch}\nEND")),
        Reply::Script(format!("text(await tools.apply_patch({}))", json!(patch))),
        Reply::Script("text(await tools.exec_command({ cmd: 'touch new.txt' }))".into()),
    ];
    for edit in edits {
        bench.server.will([edit, Say("All done!")]);
        assert_denied(text(&bench, bench.task("Write.")).await);
    }

    fs::write(bench.path("notes.txt"), "A disk can be a read-only file system.\n").unwrap();
    bench.server.will([bench.shell("cat notes.txt"), Say("Read.")]);
    text(&bench, bench.task("Read.")).await.unwrap();
    assert!(bench.server.last_request().contains("A disk can be"));
}
