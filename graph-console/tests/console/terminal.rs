//! The prompt, on a real pseudo-terminal.

use std::{
    fs::{self, File},
    io::{Read, Write},
    sync::{Arc, Mutex},
};

use graph_console::testing::Cli;
use rustix::{process::Signal, pty};

use crate::support::{Process, create, desk, wait_for};

const PROMPT: &str = "[a]pprove, [e]dit, [r]eject or [q]uit for now? ";

struct Terminal {
    process: Process,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen has been expected already.
    read: usize,
}

impl Terminal {
    fn open(cli: &Cli, args: &[&str]) -> Self {
        let master = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        let flags =
            rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
        let end = || rustix::fs::open(&name, flags, rustix::fs::Mode::empty()).unwrap();
        let child =
            cli.command(args).env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end()).spawn();

        let (keyboard, screen) = (File::from(master), Arc::<Mutex<Vec<u8>>>::default());
        let (mut display, shown) = (keyboard.try_clone().unwrap(), Arc::clone(&screen));
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut chunk) {
                shown.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Self { process: Process(child.unwrap()), keyboard, screen, read: 0 }
    }

    #[track_caller]
    fn expect(&mut self, text: &str) -> &mut Self {
        wait_for(text, || {
            let screen = self.screen.lock().unwrap();
            let found = screen[self.read..]
                .windows(text.len())
                .position(|window| window == text.as_bytes());
            found.inspect(|at| self.read += at + text.len()).is_some()
        });
        self
    }

    fn enter(&mut self, line: &str) -> &mut Self {
        writeln!(self.keyboard, "{line}").unwrap();
        self
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.process.finish().status.code()
    }
}

#[test]
fn a_person_rejects_edits_and_approves() {
    let cli = desk().env("VISUAL", r#"sh -c 'printf " Edited." >> "$0"'"#);
    let mut terminal = Terminal::open(&cli, &["run", "owls"]);
    terminal.expect("On owls.").expect(PROMPT).enter("");
    terminal.expect(PROMPT).enter("r").expect("What should change? ").enter("Wiser.");
    terminal.expect("On owls.Wiser.").expect(PROMPT).enter("e");
    terminal.expect("On owls.Wiser. Edited.").expect(PROMPT);
    assert!(!cli.path().join("published").exists());
    assert_eq!(terminal.enter("A").expect("is done").exit_code(), Some(0));
    assert_eq!(fs::read_to_string(cli.path().join("published")).unwrap(), "On owls.Wiser. Edited.");
}

#[test]
fn a_failed_editor_quitting_and_ctrl_c_leave_the_thread_paused() {
    let cli = desk().env("VISUAL", "false");
    let mut terminal = Terminal::open(&cli, &["run", "x", "--thread", "quit"]);
    terminal.expect(PROMPT).enter("e").expect("nothing was changed").expect(PROMPT).enter("q");
    assert_eq!(terminal.expect("desk approve quit").exit_code(), Some(0));

    let mut terminal = Terminal::open(&cli, &["run", "x", "--thread", "interrupt"]);
    terminal.expect(PROMPT).process.signal(Signal::INT);
    assert_eq!(terminal.expect("desk approve interrupt").exit_code(), Some(130));
    assert_eq!(
        cli.json(&["threads", "--status", "paused"])["threads"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn a_draft_that_changed_behind_the_prompt_is_not_approved() {
    let cli = desk();
    let mut terminal = Terminal::open(&cli, &["run", "x", "--thread", "t"]);
    terminal.expect(PROMPT);
    cli.json(&["edit", "t", "--set", "draft=unseen"]);
    assert_eq!(terminal.enter("a").expect("has moved on").exit_code(), Some(1));
    assert!(!cli.path().join("published").exists());
}

#[test]
fn what_is_typed_before_a_draft_is_shown_approves_nothing() {
    let cli = desk();
    let mut terminal = Terminal::open(&cli, &["run", "x", "--thread", "t", "--set", "gated=true"]);
    terminal.enter("approve").expect("approve\r\n");
    create(&cli, "gate");
    assert_eq!(terminal.expect(PROMPT).enter("q").exit_code(), Some(0));
    assert_eq!(cli.json(&["show", "t"])["status"], "paused");
}

#[test]
fn pasted_lines_are_one_reply() {
    let cli = desk();
    let mut terminal = Terminal::open(&cli, &["run", "x", "--thread", "t"]);
    terminal.expect(PROMPT).enter("r").expect("What should change? ");
    terminal.keyboard.write_all(b"One.\na\n\nThree").unwrap();
    terminal.expect("Three").enter(".").expect(PROMPT).enter("q").exit_code();
    assert_eq!(cli.json(&["show", "t"])["state"]["feedback"], "One.\na\n\nThree.");
}

#[test]
fn questions_are_asked_until_the_answer_fits() {
    let cli = desk();
    let mut terminal = Terminal::open(&cli, &["chores", "run", "--set", "task=sweep"]);
    terminal.expect("Do this: sweep").expect("Your answer").enter("swept");
    terminal.expect("Grade").expect("Your answer").enter("fine").expect("expected u8");
    assert_eq!(terminal.expect("Your answer").enter("9").expect("is done").exit_code(), Some(0));
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let cli = desk().env("NO_COLOR", no_color);
        cli.json(&["run", "x", "--thread", "t"]);
        let mut terminal = Terminal::open(&cli, &["show", "t"]);
        terminal.expect("desk approve t");
        assert_eq!(terminal.screen.lock().unwrap().contains(&0x1b), is_coloured);
    }
}
