//! The command line.

mod args;
mod client;
mod commands;
mod keyboard;
mod progress;
mod prompt;
mod render;
mod run;
mod serve;
mod signals;
mod values;

use std::{path::PathBuf, process::ExitCode, sync::Arc, time::Duration};

use clap::{ArgMatches, FromArgMatches, parser::ValueSource};
use client::Client;

use crate::{
    failure::{Code, Failure, Outcome},
    options::cause_of,
    program::Program,
    scheduler::{self, Scheduler},
    store::{self, Location},
    terminal, to_json,
};

/// How long tasks get to be dropped, which ends the processes that nodes have started.
const EXIT_PATIENCE: Duration = Duration::from_millis(500);
const USAGE_ERROR: u8 = 2;

/// One command at work.
struct Session {
    programs: Vec<Arc<Program>>,
    /// The one that the command is about.
    program: Arc<Program>,
    client: Client,
    json: bool,
    hints: render::Hints,
}

pub(crate) fn main(programs: Vec<Arc<Program>>) -> ExitCode {
    let matches = match args::command(&programs).try_get_matches() {
        Ok(matches) => matches,
        Err(error) => return misused(&error),
    };
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        // A panic's message may quote a model.
        std::panic::set_hook(Box::new(|panic| terminal::note(panic)));
    }
    let runtime = tokio::runtime::Runtime::new().map_err(|error| Code::Internal.because(error));
    let outcome = runtime.and_then(|runtime| {
        let outcome = runtime.block_on(carry_out(programs, &matches));
        runtime.shutdown_timeout(EXIT_PATIENCE);
        outcome
    });
    outcome.unwrap_or_else(|failure| report(&failure, matches.get_flag(args::JSON)))
}

async fn carry_out(programs: Vec<Arc<Program>>, matches: &ArgMatches) -> Outcome<ExitCode> {
    let (name, inner) = matches.subcommand().expect("a command is required");
    let companion = programs[1..].iter().find(|program| program.name == name);
    let (program, verbs) = companion.map_or((&programs[0], matches), |other| (other, inner));
    let verb = args::Verb::from_arg_matches(verbs)
        .map_err(|error| Code::Malformed.because(cause_of(&error)))?;
    let (_, arguments) = verbs.subcommand().expect("a command is required");

    let store: &PathBuf = matches.get_one(args::STORE).expect("it has a default");
    let location = Location::parse(store)?;
    let temporal = matches.get_one::<String>(args::TEMPORAL).filter(|text| !text.is_empty());
    let workers = temporal.map(|address| workers(address, &verb, &location)).transpose()?;
    let is_flag = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
    let hints = render::Hints::new(
        &programs[0],
        companion,
        is_flag(args::STORE).then_some(&location),
        temporal.filter(|_| is_flag(args::TEMPORAL)).map(String::as_str),
    );
    let mut session = Session {
        hints,
        client: Client::new(programs.clone(), program.shape.name, location, workers),
        json: matches.get_flag(args::JSON),
        program: Arc::clone(program),
        programs,
    };
    let outcome = session.obey(verb, arguments).await;
    let code = outcome.unwrap_or_else(|failure| report(&failure, session.json));
    session.client.close().await;
    Ok(code)
}

/// The scheduler that `--temporal` names.
fn workers(address: &str, verb: &args::Verb, store: &Location) -> Outcome<Arc<dyn Scheduler>> {
    let slots =
        if let args::Verb::Worker(runs) = verb { Some(runs.max_runs as usize) } else { None };
    let scheduler = scheduler::temporal(address, slots)?;
    if store.exclusive_folder().is_some() {
        return Err(Code::Invalid
            .because("--temporal needs a store that workers share; add --store postgres://..."));
    }
    Ok(scheduler)
}

fn report(failure: &Failure, json: bool) -> ExitCode {
    terminal::note(format_args!("error: {failure}"));
    if json {
        let _ = terminal::print(to_json(failure));
    }
    ExitCode::FAILURE
}

/// Prints help, or what is wrong with the arguments.
fn misused(error: &clap::Error) -> ExitCode {
    match store::without_passwords(&error.to_string()) {
        Some(message) => message.lines().for_each(terminal::note),
        None => drop(error.print()),
    }
    if !error.use_stderr() {
        return ExitCode::SUCCESS;
    }
    if std::env::args_os().any(|argument| argument == "--json") {
        let cause = cause_of(error);
        let cause = store::without_passwords(&cause).unwrap_or(cause);
        let _ = terminal::print(to_json(Code::Malformed.because(cause)));
    }
    ExitCode::from(USAGE_ERROR)
}
