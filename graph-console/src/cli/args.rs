//! The commands and their arguments.

use std::{net::IpAddr, num::NonZeroUsize, path::PathBuf, sync::Arc};

use clap::{
    Arg, ArgAction, Args, Command, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
    value_parser,
};
use graph_runtime::Status;

use crate::program::Program;

// Ids are spelled out where a program's own argument could have the same name.
#[derive(Subcommand)]
pub(super) enum Verb {
    /// Start a thread, or the next turn of a finished one
    Run(Run),
    /// Print a thread
    Show {
        #[command(flatten)]
        id: Id,
        /// Print the latest state and the log of all steps as Markdown
        #[arg(long)]
        markdown: bool,
        /// Print the thread as it was after this step
        #[arg(long, value_name = "N")]
        step: Option<u64>,
    },
    /// Replace fields of a thread's state, and run nothing
    Edit {
        #[command(flatten)]
        seen: Seen,
        /// The new value: text, JSON, or @FILE
        #[arg(long, value_name = "FIELD=VALUE", required = true)]
        set: Vec<String>,
    },
    /// Approve a paused thread, and run on
    Approve(Verdict),
    /// Reject a paused thread, and run on
    Reject {
        #[command(flatten)]
        verdict: Verdict,
        /// What should change: text, or @FILE
        #[arg(
            long,
            value_name = "TEXT",
            default_value = "",
            hide_default_value = true,
            allow_hyphen_values = true
        )]
        feedback: String,
    },
    /// Answer a thread's question, and run on
    Answer {
        #[command(flatten)]
        seen: Seen,
        /// Text, JSON, or @FILE
        #[arg(allow_negative_numbers = true)]
        value: String,
        /// The question's id or key, if several are open
        #[arg(long, value_name = "ID")]
        question: Option<String>,
        #[command(flatten)]
        wait: Wait,
    },
    /// Go on after a crash, a failure or a deadline
    Recover {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        wait: Wait,
    },
    /// List threads, in order of id
    Threads {
        /// Only those with this status
        #[arg(long, value_parser = status())]
        status: Option<Status>,
        /// At most so many
        #[arg(long, value_name = "N", default_value = "1000")]
        limit: NonZeroUsize,
        /// Start after this id
        #[arg(long, value_name = "ID")]
        after: Option<String>,
    },
    /// List a thread's steps
    History(Id),
    /// Watch a thread until it stops
    Follow(Id),
    /// Draw the graph, in Mermaid
    Graph {
        /// In Graphviz's DOT
        #[arg(long)]
        dot: bool,
    },
    /// Copy a thread as it was at one step, and run nothing
    Fork {
        #[command(flatten)]
        id: Id,
        /// The step to start from [default: the latest]
        #[arg(long, value_name = "N")]
        step: Option<u64>,
        /// The new thread's id [default: made from the time]
        #[arg(long, value_name = "ID")]
        thread: Option<String>,
    },
    /// Stop a thread and give up its position, keeping its state
    Cancel(Seen),
    /// Remove a thread and its history
    Delete(Id),
    /// Forget a thread's older steps
    Prune {
        #[command(flatten)]
        id: Id,
        /// How many of the latest steps to keep
        #[arg(long, value_name = "N")]
        keep: u64,
    },
    /// Forget the values and answers stored for a thread's current node
    RestartStep(Seen),
    /// Write the whole store to a new file
    Export {
        /// The file, in JSON Lines
        file: PathBuf,
    },
    /// Add the threads and memory of an export
    Import {
        /// What `export` wrote
        file: PathBuf,
    },
    /// Serve the HTTP API and the review page, and fire triggers
    Serve(Serve),
    /// Run the threads that Temporal hands out, and fire timed triggers
    #[command(hide = !cfg!(feature = "temporal"))]
    Worker(Runs),
    /// Describe the graph as a SKILL.md for agents
    Skill {
        /// Write DIR/SKILL.md in place of printing it
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Print a script that completes commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Id {
    /// The thread's id
    #[arg(id = "console_id", value_name = "ID")]
    pub(super) thread: String,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Seen {
    #[command(flatten)]
    pub(super) id: Id,
    /// Refuse unless the thread is still at this step
    #[arg(long, value_name = "N")]
    pub(super) step: Option<u64>,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Wait {
    /// Stay up while the thread sleeps, and go on at its deadline
    #[arg(id = "console_wait", long = "wait")]
    pub(super) through_sleep: bool,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Run {
    /// The thread's id [default: made from the time]
    #[arg(id = "console_thread", long = "thread", value_name = "ID")]
    pub(super) thread: Option<String>,
    /// Set a field of the state: text, JSON, or @FILE
    #[arg(id = "console_set", long = "set", value_name = "FIELD=VALUE")]
    pub(super) set: Vec<String>,
    #[command(flatten)]
    pub(super) wait: Wait,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Verdict {
    #[command(flatten)]
    pub(super) seen: Seen,
    /// Replace a field in the same step: text, JSON, or @FILE
    #[arg(long, value_name = "FIELD=VALUE")]
    pub(super) set: Vec<String>,
    #[command(flatten)]
    pub(super) wait: Wait,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Serve {
    /// The port, or 0 for any free one
    #[arg(id = "console_port", long = "port", value_name = "N", default_value = "7878")]
    pub(super) port: u16,
    /// The address to listen on
    #[arg(id = "console_host", long = "host", value_name = "IP", default_value = "127.0.0.1")]
    pub(super) host: IpAddr,
    #[command(flatten)]
    pub(super) runs: Runs,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Runs {
    /// How many threads run at once
    #[arg(id = "console_max_runs", long = "max-runs", value_name = "N", default_value = "64", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub(super) max_runs: u32,
    /// Post to this URL whenever a thread waits for a person
    #[arg(
        id = "console_notify",
        long = "notify",
        value_name = "URL",
        env = "GRAPH_NOTIFY",
        hide_env_values = true
    )]
    pub(super) notify: Option<String>,
    /// How long running nodes get to finish after SIGTERM
    #[arg(id = "console_drain", long = "drain", value_name = "SECONDS", default_value = "30")]
    pub(super) drain: u32,
}

pub(super) const STORE: &str = "console_store";
pub(super) const TEMPORAL: &str = "console_temporal";
pub(super) const JSON: &str = "console_json";

fn status() -> impl TypedValueParser<Value = Status> {
    PossibleValuesParser::new(Status::ALL.map(Status::as_str))
        .try_map(|name| serde_json::from_value(name.into()))
}

/// The whole command line. The first program is the binary's own.
pub(super) fn command(programs: &[Arc<Program>]) -> Command {
    let (own, companions) = programs.split_first().expect("a console has a graph");
    let store = Arg::new(STORE)
        .long("store")
        .value_name(if cfg!(feature = "postgres") { "DIR|URL" } else { "DIR" })
        .env("GRAPH_STORE")
        .hide_env_values(true)
        .value_parser(value_parser!(PathBuf))
        .default_value(format!(".{}-runs", own.name))
        .help("Where threads are kept");
    let temporal = Arg::new(TEMPORAL)
        .long("temporal")
        .value_name("ADDRESS")
        .env("GRAPH_TEMPORAL")
        .hide_env_values(true)
        .hide(!cfg!(feature = "temporal"))
        .help("Leave the running of threads to workers, through Temporal at HOST:PORT");
    let json = Arg::new(JSON).long("json").action(ArgAction::SetTrue).help("Print one JSON object");
    let command = commands_of(own)
        .args([store, temporal, json].map(|arg| arg.global(true).display_order(900)));
    let command = ["serve", "worker"].into_iter().fold(command, |command, name| {
        change(command, name, |verb| {
            let verb = own.options.add_to(verb);
            companions.iter().fold(verb, |verb, other| other.options.add_optional_to(verb))
        })
    });
    command.subcommands(companions.iter().map(|other| {
        ["serve", "worker", "completions"]
            .into_iter()
            .fold(commands_of(other), |command, name| change(command, name, |verb| verb.hide(true)))
    }))
}

fn commands_of(program: &Program) -> Command {
    let command = Verb::augment_subcommands(Command::new(program.name.clone()))
        .about(program.about.clone())
        .subcommand_required(true)
        .arg_required_else_help(true);
    let command = change(command, "run", |run| {
        let run = program.input.iter().fold(run, |run, (input, _)| input.add_to(run));
        program.options.add_unset_to(program.options.add_to(run))
    });
    change(command, "recover", |recover| {
        program.options.add_unset_to(program.options.add_optional_to(recover))
    })
}

/// Changes a subcommand where it stands in the list.
fn change(command: Command, name: &str, edit: impl Fn(Command) -> Command) -> Command {
    command.mut_subcommands(|verb| if verb.get_name() == name { edit(verb) } else { verb })
}

/// What `run` needs after its name, such as `[OPTIONS] <TOPIC>`.
pub(super) fn usage_of_run(program: &Program) -> String {
    let mut command = commands_of(program);
    let run = command.find_subcommand_mut("run").expect("every program has it");
    let usage = run.render_usage().to_string();
    usage.split_once("run ").map_or("", |(_, arguments)| arguments).to_owned()
}
