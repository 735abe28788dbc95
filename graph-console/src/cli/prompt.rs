//! Asking the person at the terminal.

use std::{
    io::{IsTerminal, stderr, stdin, stdout},
    path::Path,
    process::Command,
};

use anyhow::{Context, ensure};
use tokio::task::spawn_blocking;

use super::{Session, keyboard::ask, render};
use crate::{
    failure::{Code, Outcome},
    ops::{Change, Order, Request, ThreadView, Writes},
    read_text,
    terminal::{note, print},
};

pub(super) fn is_possible() -> bool {
    stdin().is_terminal() && stdout().is_terminal() && stderr().is_terminal()
}

impl Session {
    /// Does what the person says about a paused thread. `None` if they leave it for later.
    pub(super) async fn consult(&mut self, view: &ThreadView) -> Outcome<Option<ThreadView>> {
        if view.at_pause { self.review(view).await } else { self.inquire(view).await }
    }

    async fn review(&mut self, view: &ThreadView) -> Outcome<Option<ThreadView>> {
        print(format_args!("\n{}", render::state(&self.program, view, false)))?;
        render::remarks(view).into_iter().for_each(note);
        let (document, can_reject) = (self.program.document.clone(), self.program.can_reject);
        let choices = [
            Some("[a]pprove"),
            document.as_ref().map(|_| "[e]dit"),
            can_reject.then_some("[r]eject"),
        ];
        let prompt =
            choices.into_iter().flatten().collect::<Vec<_>>().join(", ") + " or [q]uit for now? ";
        // Only what is on the screen can be approved.
        let order = |change| Order { step: Some(view.step), ..Order::new(&view.thread, change) };
        while let Some(choice) = ask(&prompt).await {
            let change = match (choice.trim().to_lowercase().as_str(), &document) {
                ("a" | "approve", _) => Change::Approve(Writes::default()),
                ("r" | "reject", _) if can_reject => {
                    let Some(feedback) = ask("What should change? ").await else { continue };
                    Change::Reject { edits: Writes::default(), feedback }
                }
                ("e" | "edit", Some(field)) => match self.edit(view, field, order).await {
                    Ok(edited) => return Ok(Some(edited)),
                    Err(error) => {
                        note(format_args!("error: {error:#}"));
                        continue;
                    }
                },
                ("q" | "quit", _) => break,
                _ => continue,
            };
            match self.submit(order(change)).await {
                Err(failure) if failure.code == Code::Invalid => {
                    note(format_args!("error: {failure}"))
                }
                outcome => return outcome.map(Some),
            }
        }
        Ok(None)
    }

    async fn edit(
        &mut self,
        view: &ThreadView,
        field: &str,
        order: impl Fn(Change) -> Order,
    ) -> anyhow::Result<ThreadView> {
        let before = view.state[field].as_str().unwrap_or_default();
        let mut file = tempfile::Builder::new().suffix(".md").tempfile()?.into_temp_path();
        std::fs::write(&file, before)?;
        let path = file.to_path_buf();
        spawn_blocking(move || open_editor(&path)).await??;
        // The person's work stays on disk until the thread has it.
        file.disable_cleanup(true);
        let after = read_text(&file)?;
        let edited = if after == before {
            Ok(view.clone())
        } else {
            let change = Change::Edit(Writes::default().set(field, after.into()));
            self.client.ask(Request::Change(order(change))).await
        };
        file.disable_cleanup(edited.is_err());
        edited.map_err(|failure| anyhow::anyhow!("{failure}; your text is in {}", file.display()))
    }

    async fn inquire(&mut self, view: &ThreadView) -> Outcome<Option<ThreadView>> {
        let Some(question) = view.questions.first() else { return Ok(None) };
        print(format_args!("\n{}", render::question(question)))?;
        while let Some(text) = ask("Your answer, or nothing to quit for now: ").await
            && !text.trim().is_empty()
        {
            let change =
                Change::Answer { question: Some(question.id.clone()), answer: text.into() };
            match self.submit(Order::new(&view.thread, change)).await {
                Err(failure) if failure.code == Code::BadAnswer => {
                    note(format_args!("error: {failure}"))
                }
                outcome => return outcome.map(Some),
            }
        }
        Ok(None)
    }
}

fn open_editor(file: &Path) -> anyhow::Result<()> {
    let chosen = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|editor| !editor.trim().is_empty());
    let editor = chosen.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.into());
    let words = shlex::split(&editor).unwrap_or_default();
    let (program, arguments) =
        words.split_first().with_context(|| format!("the editor {editor:?} is no command"))?;
    let status = Command::new(program).args(arguments).arg(file).status();
    let status = status.with_context(|| format!("cannot start {program}; set EDITOR"))?;
    ensure!(status.success(), "{program} ended with {status}, so nothing was changed");
    Ok(())
}
