//! One command at a time, with no terminal.

use std::fs;

use graph_console::testing::Cli;
use serde_json::json;

use crate::support::{create, desk, ids, logged, object, stderr};

fn paused() -> Cli {
    let cli = desk();
    assert_eq!(cli.json(&["run", "owls", "--thread", "t"])["next"], "review");
    cli
}

#[test]
fn run_edit_and_approve_are_three_processes() {
    let cli = paused();
    assert!(!cli.path().join("published").exists());
    assert_eq!(cli.json(&["edit", "t", "--set", "draft=a=b"])["status"], "paused");
    let done = cli.json(&["approve", "t"]);
    assert_eq!((&done["status"], &done["next"]), (&json!("done"), &json!(null)));
    assert_eq!(fs::read_to_string(cli.path().join("published")).unwrap(), "a=b");
    assert_eq!(cli.json(&["show", "t"]), done);
    assert_eq!(cli.nodes("t"), ["gather", "write", "review", "publish"]);
}

#[test]
fn feedback_steers_the_next_round() {
    let again = paused().json(&["reject", "t", "--feedback", "- shorter"]);
    assert_eq!(
        (&again["status"], &again["state"]["draft"]),
        (&json!("paused"), &json!("On owls.- shorter"))
    );
}

#[test]
fn progress_goes_to_standard_error() {
    let output = desk().command(&["run", "owls", "--thread", "t", "--json"]).output().unwrap();
    assert_eq!(object(&output)["step"], 3);
    assert_eq!(
        stderr(&output),
        "thread t\ngather: looking into owls\ngather: 1 found\nwrite: wrote draft, approved\n"
    );
}

#[test]
fn a_thread_remembers_its_options_from_any_folder_and_never_a_key() {
    let cli = desk().env("DESK_KEY", "hunter2");
    fs::create_dir(cli.path().join("notes")).unwrap();
    cli.json(&["run", "x", "--thread", "t", "--notes", "notes", "--tone", "!"]);
    cli.json(&["fork", "t", "--thread", "copy"]);
    assert_eq!(cli.json(&["reject", "copy"])["state"]["draft"], "On x.!");

    let elsewhere = cli
        .command(&["approve", "t", "--json"])
        .current_dir(cli.store())
        .env_remove("DESK_KEY")
        .output();
    assert_eq!(object(&elsewhere.unwrap())["state"]["had_key"], false);
    assert!(cli.path().join("notes/published").exists());
    assert_eq!(cli.json(&["approve", "copy"])["state"]["had_key"], true);

    let next_turn = cli.json(&["run", "y", "--thread", "t"]);
    assert_eq!(
        (&next_turn["state"]["draft"], &next_turn["state"]["tone"]),
        (&json!("On y.!"), &json!("!"))
    );
    assert!(cli.fails(&["run", "x", "--key", "hunter2"]).contains("set DESK_KEY"));
    assert!(
        !cli.fails(&["run", "x", "--tone", "http://me:hunter2@localhost/"]).contains("hunter2")
    );
}

#[test]
fn an_option_is_forgotten_on_request_or_with_the_one_that_it_is_for() {
    let cli = desk();
    fs::create_dir(cli.path().join("notes")).unwrap();
    let cases: [(&[&str], &str); 5] = [
        (&["--unset", "tone"], "On x."),
        (&["--notes", "notes"], "On x.!"),
        (&["--notes", "."], "On x."),
        (&["--unset", "notes"], "On x."),
        (&["--notes", ".", "--tone", "?"], "On x.?"),
    ];
    cli.json(&["run", "x", "--thread", "t", "--notes", "notes", "--tone", "!"]);
    for (flags, draft) in cases {
        cli.json(&["fork", "t", "--thread", "f"]);
        cli.json(&[&["recover", "f"], flags].concat());
        assert_eq!(cli.json(&["reject", "f"])["state"]["draft"], draft, "{flags:?}");
        cli.json(&["delete", "f"]);
    }
    assert!(cli.fails(&["recover", "t", "--unset", "ton"]).contains("tone"));
}

#[test]
fn a_printed_verdict_holds_only_for_the_draft_that_was_shown() {
    let cli = paused();
    let shown = cli.text(&["show", "t"]);
    cli.json(&["edit", "t", "--set", "draft=unseen"]);
    for verb in ["desk approve", "desk reject"] {
        let line = shown.lines().find(|line| line.contains(verb)).unwrap();
        let command: Vec<_> = line.split_whitespace().skip(1).collect();
        assert!(cli.fails(&command).contains("moved on"), "{line}");
    }
}

#[test]
fn a_refused_run_leaves_the_options_alone() {
    let cli = paused();
    cli.fails(&["run", "x", "--thread", "t", "--tone", "?"]);
    assert_eq!(cli.json(&["reject", "t"])["state"]["draft"], "On owls.");
}

#[test]
fn only_commands_that_run_nodes_build_services() {
    let cli = paused();
    let commands: [&[&str]; 12] = [
        &["show", "t"],
        &["show", "t", "--markdown"],
        &["threads"],
        &["history", "t"],
        &["follow", "t"],
        &["graph"],
        &["skill"],
        &["edit", "t", "--set", "draft=x"],
        &["fork", "t"],
        &["restart-step", "t"],
        &["cancel", "t"],
        &["completions", "bash"],
    ];
    for command in commands {
        assert!(cli.json(command).is_object(), "{command:?}");
    }
    assert_eq!(logged(&cli, "services"), 1);
}

#[test]
fn a_refusal_is_one_line_and_one_object() {
    let cli = paused();
    cli.json(&["fork", "t", "--thread", "done"]);
    cli.json(&["approve", "done"]);
    let refusals: [(&[&str], &str); 16] = [
        (&["show", "nope"], "there is no thread \"nope\""),
        (&["delete", "nope"], "there is no thread"),
        (&["approve", "done"], "does not wait for approval"),
        (&["approve", "t", "--step", "2"], "moved on"),
        (&["answer", "t", "yes"], "`approve` or `reject`"),
        (&["edit", "t", "--set", "drat=x"], "did you mean `draft`"),
        (&["edit", "t", "--set", "wanted=-1"], "`wanted`"),
        (&["edit", "t", "--set", "draft"], "FIELD=VALUE"),
        (&["edit", "t", "--set", "draft=@absent"], "cannot read absent"),
        (&["run", "x", "--notes", "absent"], "there is no folder"),
        (&["run", "x", "--thread", "t"], "takes no new input"),
        (&["run", "x", "--thread", ""], "thread id"),
        (&["fork", "t", "--thread", "done"], "already exists"),
        (&["threads", "--store", "postgres://me:hunter2@@/db"], "PostgreSQL"),
        (&["threads", "--store", "host=db password=hunter2"], "a folder, or a URL"),
        (&["threads", "--store", "."], "other than a store"),
    ];
    for (command, cause) in refusals {
        let output = cli.command(command).arg("--json").output().unwrap();
        let said = stderr(&output);
        assert_eq!(
            (output.status.code(), said.lines().count()),
            (Some(1), 1),
            "{command:?}: {said}"
        );
        assert!(said.contains(cause) && !said.contains("hunter2"), "{command:?}: {said}");
        assert!(object(&output)["error"].as_str().unwrap().contains(cause));
    }
    assert_eq!(ids(&cli.json(&["threads"])), ["done", "t"]);
    assert_eq!(cli.json(&["show", "t"])["step"], 3);

    let misused = cli.command(&["--json", "show"]).output().unwrap();
    assert_eq!((misused.status.code(), &object(&misused)["code"]), (Some(2), &json!("malformed")));
}

#[test]
fn a_misplaced_url_is_quoted_without_its_password() {
    let (cli, url) = (desk(), "postgres://me:hunter2@db/runs");
    for command in [&["threads", url][..], &[url], &["threads", "--limit", url, "--json"]] {
        let output = cli.command(command).output().unwrap();
        let said = stderr(&output) + &String::from_utf8_lossy(&output.stdout);
        assert!(said.contains("postgres://...") && !said.contains("hunter2"), "{said}");
    }
    let help = cli.env("GRAPH_STORE", url).text(&["threads", "--help"]);
    assert!(help.contains("GRAPH_STORE") && !help.contains("hunter2"), "{help}");
}

#[test]
fn a_failed_run_says_how_to_go_on_and_recover_takes_new_options() {
    let cli = desk();
    create(&cli, "broken");
    let output = cli.command(&["run", "x", "--thread", "my thread", "--json"]).output().unwrap();
    assert_eq!((output.status.code(), &object(&output)["status"]), (Some(1), &json!("failed")));
    let said = stderr(&output);
    assert!(
        said.ends_with("the pen is broken; try again with `desk recover 'my thread'`\n"),
        "{said}"
    );

    fs::remove_file(cli.path().join("broken")).unwrap();
    assert_eq!(cli.json(&["recover", "my thread", "--tone", "?"])["state"]["draft"], "On x.?");
    assert_eq!(logged(&cli, "gather my thread"), 1);
}

#[test]
fn set_takes_text_json_and_files_as_editors_save_them() {
    let cli = paused();
    let set = |field: &str, value: &str| {
        cli.json(&["edit", "t", "--set", &format!("{field}={value}")])["state"][field].clone()
    };
    assert_eq!(set("draft", "12"), "12");
    assert_eq!(set("draft", "\"quoted\""), "\"quoted\"");
    assert_eq!(set("draft", "@@me"), "@me");
    assert_eq!(set("wanted", "12"), 12);
    assert_eq!(set("findings", r#"["only"]"#), json!(["only"]));

    let text = "\u{feff}Việt\r\nNam\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        fs::write(cli.path().join("draft.md"), bytes).unwrap();
        assert_eq!(set("draft", "@draft.md"), "Việt\nNam\n");
    }
    fs::write(cli.path().join("draft.md"), b"caf\xe9").unwrap();
    assert!(cli.fails(&["edit", "t", "--set", "draft=@draft.md"]).contains("not UTF-8"));
}

#[test]
fn no_text_reaches_the_terminal_as_an_escape_code() {
    let (cli, sly) = (desk(), "a\x1b]0;title\x07\u{9b}2J\rb");
    let commands: [&[&str]; 6] = [
        &["run", sly, "--thread", sly],
        &["show", sly],
        &["show", sly, "--markdown"],
        &["show", sly, "--json"],
        &["history", sly],
        &["threads"],
    ];
    for command in commands {
        let output = cli.command(command).output().unwrap();
        let all = stderr(&output) + str::from_utf8(&output.stdout).unwrap();
        assert!(
            all.contains("\\u001b") && !all.contains(|c: char| c.is_control() && c != '\n'),
            "{all:?}"
        );
    }
    assert_eq!(cli.json(&["show", sly])["state"]["topic"], sly);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let cli = paused();
    for command in ["show", "history", "follow", "approve"] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = cli.command(&[command, "t"]).stdout(writer).output().unwrap();
        assert!(output.status.success() && !stderr(&output).contains("error"), "{output:?}");
    }
    assert_eq!(logged(&cli, "publish t"), 1);
}

#[test]
fn looking_into_an_absent_store_creates_none() {
    let cli = desk();
    assert_eq!(cli.json(&["threads", "--store", "absent"])["threads"], json!([]));
    assert!(cli.fails(&["--store", "absent", "approve", "t"]).contains("no store at absent"));
    assert_eq!(fs::read_dir(cli.path()).unwrap().count(), 0);
}

#[test]
fn threads_are_listed_by_status_and_in_pages() {
    let cli = paused();
    for id in ["a", "b"] {
        cli.json(&["fork", "t", "--thread", id]);
    }
    cli.json(&["cancel", "b"]);
    assert_eq!(ids(&cli.json(&["threads", "--status", "paused"])), ["a", "t"]);
    assert_eq!(cli.json(&["threads", "--limit", "2"])["next_after"], "b");
    assert_eq!(ids(&cli.json(&["threads", "--after", "b"])), ["t"]);
}

#[test]
fn the_past_can_be_shown_forked_and_pruned() {
    let cli = paused();
    assert_eq!(cli.json(&["show", "t", "--step", "2"])["state"]["draft"], "");
    assert_eq!(cli.json(&["fork", "t", "--step", "2", "--thread", "f"])["next"], "write");
    assert_eq!(cli.json(&["recover", "f"])["status"], "paused");
    assert_eq!(cli.json(&["prune", "t", "--keep", "1"])["pruned"], 2);
    assert_eq!(cli.nodes("t"), ["write"]);
    cli.json(&["delete", "t"]);
    assert_eq!(ids(&cli.json(&["threads"])), ["f"]);
}

#[test]
fn an_export_carries_a_paused_thread_and_its_options() {
    let cli = desk();
    cli.json(&["run", "x", "--thread", "t", "--tone", "!"]);
    assert_eq!(cli.json(&["export", "all.jsonl"])["threads"], 1);
    assert!(cli.fails(&["export", "all.jsonl"]).contains("exists already"));
    let said = stderr(&cli.command(&["import", "all.jsonl", "--store", "other"]).output().unwrap());
    assert!(said.contains(r#""tone":["!"]"#), "{said}");
    assert_eq!(cli.json(&["reject", "t", "--store", "other"])["state"]["draft"], "On x.!");
}

#[test]
fn a_sleeping_thread_is_left_or_waited_for() {
    let cli = desk();
    let left = cli.json(&["run", "x", "--set", "nap_ms=3600000"]);
    assert!(left["status"] == "sleeping" && left["deadline"].is_string(), "{left}");
    assert_eq!(cli.json(&["run", "x", "--set", "nap_ms=300", "--wait"])["status"], "paused");
}

#[test]
fn bash_completes_commands_and_the_programs_own_flags() {
    let script = desk().text(&["completions", "bash"]);
    let complete = |words: &str| {
        let ask = format!(
            "{script}\nCOMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _desk desk \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"
            echo \"${{COMPREPLY[@]}}\""
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, ask).unwrap();
        let output = std::process::Command::new("bash").arg(file.path()).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(complete("desk appr"), "approve\n");
    assert_eq!(complete("desk run --ton"), "--tone\n");
}
