//! What each command does.

use std::{path::Path, process::ExitCode};

use clap::ArgMatches;
use graph_runtime::Transferred;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Session,
    args::{self, Seen, Verb, Verdict},
    render,
    run::Plan,
    values,
};
use crate::{
    failure::{Code, Failure, Outcome},
    markdown,
    ops::{Change, History, Imported, Order, Page, Request, ThreadView, Writes, new_thread_id},
    options::Given,
    terminal::{note, print, print_as},
    to_json,
};

fn invalid(error: anyhow::Error) -> Failure {
    Code::Invalid.because(error)
}

fn order(seen: Seen, change: Change) -> Order {
    Order { step: seen.step, ..Order::new(seen.id.thread, change) }
}

impl Session {
    pub(super) async fn obey(&mut self, verb: Verb, arguments: &ArgMatches) -> Outcome<ExitCode> {
        match verb {
            Verb::Run(run) => {
                let plan = Plan {
                    may_prompt: true,
                    ..Plan::new(self.input(&run, arguments).await?, &run.wait)
                };
                return self.run(plan).await;
            }
            Verb::Approve(Verdict { seen, set, wait }) => {
                let change = Change::Approve(self.edits(&set)?);
                return self.run(Plan::new(order(seen, change), &wait)).await;
            }
            Verb::Reject { verdict: Verdict { seen, set, wait }, feedback } => {
                let change =
                    Change::Reject { edits: self.edits(&set)?, feedback: values::read(&feedback)? };
                return self.run(Plan::new(order(seen, change), &wait)).await;
            }
            Verb::Answer { seen, value, question, wait } => {
                let answer = values::read(&value)?.into();
                return self
                    .run(Plan::new(order(seen, Change::Answer { question, answer }), &wait))
                    .await;
            }
            Verb::Recover { id, wait } => {
                let order = Order {
                    options: Some(self.options(arguments)?),
                    ..Order::new(id.thread, Change::Recover)
                };
                return self.run(Plan::new(order, &wait)).await;
            }
            Verb::Follow(id) => return self.follow(id.thread).await,
            Verb::Serve(serve) => return self.serve(serve, arguments).await,
            Verb::Worker(runs) => return self.work(runs, arguments).await,
            Verb::Show { id, markdown, step } => self.show(id.thread, step, markdown).await,
            Verb::Edit { seen, set } => {
                self.alter(Request::Change(order(seen, Change::Edit(self.edits(&set)?)))).await
            }
            Verb::Cancel(seen) => self.alter(Request::Change(order(seen, Change::Cancel))).await,
            Verb::RestartStep(seen) => {
                self.alter(Request::Change(order(seen, Change::RestartStep))).await
            }
            Verb::Fork { id, step, thread } => {
                self.alter(Request::Fork { thread: id.thread, step, id: thread }).await
            }
            Verb::Threads { status, limit, after } => {
                self.list(Request::Threads { status, after, limit: limit.get(), preview: false })
                    .await
            }
            Verb::History(id) => {
                let history: History =
                    self.client.ask(Request::History { thread: id.thread, after: 0 }).await?;
                self.say(&history, || history.steps.iter().map(render::step).collect())
            }
            Verb::Delete(id) => {
                let reply: Value =
                    self.client.ask(Request::Delete { thread: id.thread.clone() }).await?;
                self.say(reply, || format!("deleted thread {}", id.thread))
            }
            Verb::Prune { id, keep } => {
                let reply: Value =
                    self.client.ask(Request::Prune { thread: id.thread, keep }).await?;
                self.say(&reply, || format!("steps forgotten: {}", reply["pruned"]))
            }
            Verb::Export { file } => {
                let count = self.client.ask(Request::Export { file: absolute(&file)? }).await?;
                self.say(count, || counted("exported", count))
            }
            Verb::Import { file } => self.import(&file).await,
            Verb::Graph { dot } => {
                let shape = self.program.shape;
                self.say(
                    self.program.describe(),
                    || if dot { shape.dot() } else { shape.mermaid() },
                )
            }
            Verb::Skill { out } => self.skill(out.as_deref()),
            Verb::Completions { shell } => {
                let (mut command, mut script) = (args::command(&self.programs), Vec::new());
                clap_complete::generate(shell, &mut command, &self.programs[0].name, &mut script);
                let script = String::from_utf8_lossy(&script);
                self.say(json!({ "script": script }), || script.to_string())
            }
        }
        .map(|()| ExitCode::SUCCESS)
    }

    /// Prints the object with `--json`, and otherwise the text.
    pub(super) fn say(&self, object: impl Serialize, text: impl FnOnce() -> String) -> Outcome<()> {
        if self.json { print(to_json(object)) } else { print(text()) }.map(drop)
    }

    /// Prints where the thread stands and how to go on, after `state`.
    pub(super) fn present(&self, view: &ThreadView, state: impl FnOnce() -> String) -> Outcome<()> {
        if self.json {
            return print(to_json(view)).map(drop);
        }
        let mut above = state();
        above.extend(view.questions.iter().map(|question| render::question(question) + "\n\n"));
        if !above.is_empty() {
            print(above)?;
        }
        print_as(view.status, render::standing(view))?;
        let below = view
            .error
            .iter()
            .cloned()
            .chain(render::remarks(view))
            .chain(self.hints.ways_on(&self.program, view));
        below.into_iter().try_for_each(|line| print(format_args!("  {line}")).map(drop))
    }

    fn options(&self, arguments: &ArgMatches) -> Outcome<Given> {
        self.program.options.read(arguments).map_err(invalid)
    }

    fn edits(&self, assignments: &[String]) -> Outcome<Writes> {
        values::assign(&self.program, Writes::default(), assignments)
    }

    async fn input(&mut self, run: &args::Run, arguments: &ArgMatches) -> Outcome<Order> {
        let options = self.options(arguments)?;
        // A later turn's input is made with the options that its services will have.
        let remembered = match run.thread.clone().filter(|_| self.program.input.is_some()) {
            Some(thread) => match self.client.ask(Request::Options { thread }).await {
                Err(failure) if failure.code == Code::NotFound => None,
                remembered => remembered?,
            },
            None => None,
        };
        let input = match &self.program.input {
            Some((_, read)) => read(arguments, &options.over(remembered)).map_err(invalid)?.into(),
            None => Writes::default(),
        };
        let change = Change::Invoke(values::assign(&self.program, input, &run.set)?);
        let thread = run.thread.clone().unwrap_or_else(new_thread_id);
        Ok(Order { options: Some(options), ..Order::new(thread, change) })
    }

    async fn show(&mut self, thread: String, step: Option<u64>, as_markdown: bool) -> Outcome<()> {
        let view: ThreadView =
            self.client.ask(Request::Show { thread: thread.clone(), step }).await?;
        if !as_markdown {
            return self.present(&view, || render::state(&self.program, &view, true));
        }
        let mut history: History = self.client.ask(Request::History { thread, after: 0 }).await?;
        history.steps.retain(|step| step.step <= view.step);
        let text = markdown::thread(
            &self.program,
            &view,
            &history.steps,
            &self.hints.ways_on(&self.program, &view),
        );
        let mut object = to_json(&view);
        object["markdown"] = text.as_str().into();
        self.say(object, || text)
    }

    async fn alter(&mut self, request: Request) -> Outcome<()> {
        let view = self.client.ask(request).await?;
        self.present(&view, String::new)
    }

    async fn list(&mut self, request: Request) -> Outcome<()> {
        let page: Page = self.client.ask(request).await?;
        self.say(&page, || render::threads(&page))?;
        if let Some(last) = &page.next_after {
            note(format_args!("there are more; raise --limit, or go on with --after {last}"));
        }
        Ok(())
    }

    async fn import(&mut self, file: &Path) -> Outcome<()> {
        let request = Request::Import { file: absolute(file)?, with_options: true };
        let imported: Imported = self.client.ask(request).await?;
        for options in &imported.options {
            note(format_args!("imported threads will run with the options {}", to_json(options)));
        }
        self.say(&imported, || counted("imported", imported.count))
    }

    fn skill(&self, folder: Option<&Path>) -> Outcome<()> {
        let skill =
            markdown::skill(&self.program, self.hints.program(), args::usage_of_run(&self.program));
        let Some(folder) = folder else {
            return self.say(json!({ "skill": skill }), || skill.clone());
        };
        let file = folder.join("SKILL.md");
        if std::fs::read(&file).is_ok_and(|present| !markdown::is_generated(&present)) {
            let cause = format!(
                "{} was not written by `skill`; move it, or choose another folder",
                file.display()
            );
            return Err(Code::Conflict.because(cause));
        }
        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, &skill)).map_err(
            |error| Code::Invalid.because(format_args!("cannot write {}: {error}", file.display())),
        )?;
        self.say(json!({ "skill": skill, "file": file.to_string_lossy() }), || {
            format!("wrote {}", file.display())
        })
    }
}

fn counted(verb: &str, count: Transferred) -> String {
    format!("{verb} threads: {}, values of memory: {}", count.threads, count.memories)
}

/// The process that holds the store may work in another folder.
fn absolute(file: &Path) -> Outcome<std::path::PathBuf> {
    std::path::absolute(file).map_err(|error| Code::Invalid.because(error))
}
