//! Commands, on real processes.

use std::{path::Path, process::Stdio, time::Duration};

use graph_agents::command::{Command, CommandError, Exit, parse_time_limit};

/// Starts a child of each kind that is hard to find or to end. Each writes its id to a file.
const FAMILY: &str = r#"
    child='echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 120'
    sh -c "$child" plain &
    sh -c "trap '' TERM; $child" deaf &
    (env -i sh -c "$child" orphan-without-environment &)
    alone() { perl -MPOSIX -e 'setsid; exec @ARGV' -- "$@"; }
    (alone sh -c "$child" daemon &)
    alone env -i sh -c "$child" own-session-without-environment &
    for name in plain deaf orphan-without-environment daemon own-session-without-environment; do
        until [ -e $name ]; do sleep 0.05; done
        cat $name >> ids.new
    done
    echo $$ >> ids.new; mv ids.new ids
    wait
"#;

pub(crate) async fn eventually(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..1200 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("gave up waiting until {what}");
}

/// How many of the processes listed in the file `ids` are alive.
pub(crate) fn alive(folder: &Path) -> usize {
    let ids = std::fs::read_to_string(folder.join("ids")).unwrap();
    let running = |id: &&str| match std::fs::read_to_string(format!("/proc/{id}/stat")) {
        Ok(stat) => !stat.contains(") Z "),
        Err(_) => std::process::Command::new("sh")
            .args(["-c", "kill -0 $0", id])
            .output()
            .unwrap()
            .status
            .success(),
    };
    ids.lines().filter(running).count()
}

async fn family_started(folder: &Path) {
    eventually("the family has started", || folder.join("ids").exists()).await;
    assert_eq!(alive(folder), 6);
}

#[test]
fn time_limits_are_read_as_people_write_them() {
    for text in ["300", " 5M", "5 minutes", "4m 60s"] {
        assert_eq!(parse_time_limit(text), Ok(Duration::from_secs(300)), "{text}");
    }
    for text in ["", "0", "-1", "soon"] {
        assert!(parse_time_limit(text).is_err(), "{text}");
    }
}

#[tokio::test]
async fn arguments_and_input_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let text = "a b; touch made `touch made` $(touch made) '\"\n*";
    let direct = Command::new("printf").args(["%s", text]);
    let scripted = Command::shell(r#"printf %s "$1""#).arg(text);
    for command in [direct, scripted, Command::new("cat").stdin(text)] {
        assert_eq!(command.folder(folder.path()).run().await.unwrap().stdout, text);
    }
    assert!(!folder.path().join("made").exists());
}

#[tokio::test]
async fn a_failure_is_an_error_for_run_and_an_answer_for_output() {
    let command =
        Command::shell("echo out; echo err >&2; exit 3").arg("secret").env("KEY", "secret");
    let output = command.output().await.unwrap();
    assert_eq!((output.exit, &*output.stdout, &*output.stderr), (Exit::Code(3), "out\n", "err\n"));
    assert_eq!(
        command.run().await.unwrap_err().to_string(),
        "`/bin/sh` exited with code 3\nout\nerr"
    );
    assert_eq!(Command::shell("kill -9 $$").output().await.unwrap().exit, Exit::Signal(9));
}

#[tokio::test]
async fn a_missing_program_or_folder_is_named() {
    let error = Command::new("no-such-program").output().await.unwrap_err();
    assert!(
        matches!(&error, CommandError::Io { program, .. } if program == "no-such-program"),
        "{error}"
    );
    let error = Command::new("true").folder("/no/such/folder").output().await.unwrap_err();
    assert_eq!(error.to_string(), "cannot run `true`: there is no folder /no/such/folder");
}

#[tokio::test]
async fn the_consoles_secrets_are_not_inherited() {
    if std::env::var_os("AS_SERVER").is_some() {
        let env = Command::new("env").run().await.unwrap().stdout;
        return assert!(env.contains("AS_SERVER") && !env.contains("hunter2"));
    }
    let server = Command::new(std::env::current_exe().unwrap()).env("AS_SERVER", "1");
    let server = ["GRAPH_TOKEN", "GRAPH_STORE", "GRAPH_NOTIFY", "GRAPH_TEMPORAL"]
        .iter()
        .fold(server, |server, name| server.env(name, "hunter2"));
    let output = server.arg("the_consoles_secrets_are_not_inherited").run().await.unwrap();
    assert!(output.stdout.contains("1 passed"), "{}", output.report());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_command_has_a_session_of_its_own_and_so_no_terminal_to_wait_on() {
    let stat = Command::new("cat").arg("/proc/self/stat").run().await.unwrap().stdout;
    let fields: Vec<_> = stat.split(' ').collect();
    let (process, session, terminal) = (fields[0], fields[5], fields[6]);
    assert_eq!((session, terminal), (process, "0"));
}

#[tokio::test]
async fn the_environment_can_be_narrowed() {
    let command = Command::shell(r#"echo "${CARGO_PKG_NAME-none} $A""#).env("A", "a");
    assert_eq!(command.run().await.unwrap().stdout, "graph-agents a\n");
    assert_eq!(
        command.clone().env_remove("CARGO_PKG_NAME").run().await.unwrap().stdout,
        "none a\n"
    );
    assert_eq!(command.env_clear().run().await.unwrap().stdout, "none a\n");
}

#[tokio::test]
async fn long_output_keeps_its_start_and_end() {
    let command = Command::shell("printf start; head -c 20000000 /dev/zero; printf 'end\\377!'");
    let output = command.max_output(10).run().await.unwrap();
    assert_eq!(output.stdout, "start\n[20000000 bytes left out]\nend\u{fffd}!");
    assert!(output.truncated);

    let exact = Command::new("printf").arg("aéé").max_output(5).run().await.unwrap();
    assert_eq!((&*exact.stdout, exact.truncated), ("aéé", false));
}

#[tokio::test]
async fn large_input_neither_blocks_nor_has_to_be_read() {
    let input = "é".repeat(400_000);
    let output = Command::new("cat").stdin(input.clone()).run().await.unwrap();
    assert!(output.stdout == input);
    assert_eq!(output.report(), format!("exited with code 0\n...{}", "é".repeat(2000)));
    Command::new("true").stdin(input).run().await.unwrap();
}

#[tokio::test]
async fn every_line_is_streamed_but_an_endless_one() {
    let mut lines = Vec::new();
    let command =
        Command::shell(r"printf 'one\r\n\n'; head -c 17000000 /dev/zero; printf '\nlast'");
    command.max_output(0).stream(|line| lines.push(line.to_owned())).await.unwrap();
    assert_eq!(lines, ["one", "", "last"]);
}

#[tokio::test]
async fn a_timeout_ends_the_tree_before_it_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let limit = Duration::from_secs(3600);
    let command =
        Command::shell(format!("echo begun; {FAMILY}")).folder(folder.path()).timeout(limit);
    let run_out_the_clock = async {
        family_started(folder.path()).await;
        tokio::time::pause();
        tokio::time::advance(limit).await;
        tokio::time::resume();
    };
    let output = tokio::join!(command.output(), run_out_the_clock).0.unwrap();
    assert_eq!((output.exit, &*output.stdout), (Exit::TimedOut(limit), "begun\n"));
    assert_eq!(alive(folder.path()), 0);
}

#[tokio::test]
async fn dropping_the_future_ends_its_tree_and_no_other() {
    let [(dropped, first), (spared, second)] = [(); 2].map(|()| {
        let folder = tempfile::tempdir().unwrap();
        let command = Command::shell(FAMILY).folder(folder.path());
        (folder, tokio::spawn(async move { command.output().await }))
    });
    family_started(dropped.path()).await;
    family_started(spared.path()).await;
    first.abort();
    eventually("the first tree is gone", || alive(dropped.path()) == 0).await;
    assert_eq!(alive(spared.path()), 6);
    second.abort();
    eventually("the second tree is gone", || alive(spared.path()) == 0).await;
}

#[tokio::test]
async fn what_a_finished_command_left_running_is_ended() {
    let folder = tempfile::tempdir().unwrap();
    let script = "sleep 120 & echo $! > ids; perl -MPOSIX -e 'setsid; exec qw(sleep 120)' & echo $! >> ids; echo done";
    assert_eq!(Command::shell(script).folder(folder.path()).run().await.unwrap().stdout, "done\n");
    assert_eq!(alive(folder.path()), 0);
}

/// Starts this test again as a process of its own, which runs the family until it is killed.
#[tokio::test]
async fn the_death_of_our_process_ends_the_tree() {
    if let Some(folder) = std::env::var_os("FAMILY_FOLDER") {
        Command::shell(FAMILY).folder(folder).run().await.unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let mut parent = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "command::the_death_of_our_process_ends_the_tree"])
        .env("FAMILY_FOLDER", folder.path())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    family_started(folder.path()).await;
    parent.kill().unwrap();
    parent.wait().unwrap();
    eventually("the tree is gone", || alive(folder.path()) == 0).await;
}
