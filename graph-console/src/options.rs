//! A program's own options, in the form in which a thread remembers them.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::{
    Arg, ArgAction, ArgMatches, Args, Command, Id, builder::Resettable, parser::ValueSource,
};
use serde::{Deserialize, Serialize};

/// Each option's values as they would be typed, by its id.
pub(crate) type Options = BTreeMap<String, Vec<String>>;

const UNSET: &str = "console_unset";
/// The members of a clap group `for_ID` are forgotten when the option `ID` changes.
const DEPENDENTS: &str = "for_";

/// The options that come with one command.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Given {
    /// From defaults and the environment. What a thread remembers comes before these.
    implied: Options,
    flags: Options,
    /// The ids of those that `--unset` names.
    unset: Vec<String>,
    /// By an option's id: those that make sense only with the value that it has.
    dependents: BTreeMap<String, Vec<String>>,
}

impl Given {
    /// What a thread that remembers `remembered` runs with.
    pub(crate) fn over(&self, remembered: Option<Options>) -> Options {
        let before = remembered.unwrap_or_else(|| self.implied.clone());
        let mut options = before.clone();
        self.apply(&mut options, &self.unset);
        for (id, dependents) in &self.dependents {
            if options.get(id) != before.get(id) {
                self.apply(&mut options, dependents);
            }
        }
        options
    }

    /// Sets the flags, after putting the options in `reset` back to their defaults.
    fn apply(&self, options: &mut Options, reset: &[String]) {
        for id in reset {
            options.remove(id);
            options.extend(self.implied.get(id).map(|values| (id.clone(), values.clone())));
        }
        options.extend(self.flags.clone());
    }

    /// The same options, for threads that remember none.
    pub(crate) fn for_new_threads(&self) -> Self {
        Self { implied: self.over(None), ..Self::default() }
    }
}

/// The flags of an options type.
#[derive(Clone, Copy)]
pub(crate) struct Flags(fn(Command) -> Command);

impl Flags {
    pub(crate) fn of<O: Args>() -> Self {
        Self(O::augment_args)
    }

    fn alone(self) -> Command {
        self.0(Command::new("options").no_binary_name(true))
    }

    pub(crate) fn is_empty(self) -> bool {
        self.alone().get_arguments().next().is_none()
    }

    /// Adds the flags, without letting the type's doc comment replace the command's.
    pub(crate) fn add_to(self, command: Command) -> Command {
        let about = command.get_about().cloned().unwrap_or_default();
        self.0(command).about(about).long_about(None)
    }

    /// Adds those that the command lacks, each on its own and none of them needed.
    pub(crate) fn add_optional_to(self, command: Command) -> Command {
        self.alone().get_arguments().fold(command, |command, arg| {
            if command.get_arguments().any(|present| present.get_id() == arg.get_id()) {
                return command;
            }
            command.arg(unconstrained(arg.clone()).group(Resettable::Reset))
        })
    }

    /// Adds `--unset`, if there is anything to unset.
    pub(crate) fn add_unset_to(self, command: Command) -> Command {
        let alone = self.alone();
        let names: Vec<_> =
            alone.get_arguments().filter_map(Arg::get_long).map(str::to_owned).collect();
        command.args((!names.is_empty()).then(|| {
            Arg::new(UNSET)
                .long("unset")
                .value_name("OPTION")
                .action(ArgAction::Append)
                .value_parser(names)
                .hide_possible_values(true)
                .help("Put an option that the thread remembers back to its default")
        }))
    }

    /// Reads them from a command that has them.
    pub(crate) fn read(self, matches: &ArgMatches) -> anyhow::Result<Given> {
        let mut given = Given::default();
        for group in self.alone().get_groups() {
            if let Some(id) = group.get_id().as_str().strip_prefix(DEPENDENTS) {
                given.dependents.insert(id.into(), group.get_args().map(Id::to_string).collect());
            }
        }
        let unset = matches.try_get_many::<String>(UNSET).unwrap_or_default().unwrap_or_default();
        for arg in self.alone().get_arguments() {
            let id = arg.get_id().as_str();
            let name = arg.get_long().unwrap_or(id);
            given.unset.extend(unset.clone().any(|it| it == name).then(|| id.to_owned()));
            let is_flag = matches.value_source(id) == Some(ValueSource::CommandLine);
            if let Some(variable) = secret_variable(arg) {
                ensure!(!is_flag, "--{name} would not be remembered; set {variable} instead");
            } else if let Some(values) = values(matches, id).with_context(|| format!("--{name}"))? {
                let options = if is_flag { &mut given.flags } else { &mut given.implied };
                options.insert(id.to_owned(), values);
            }
        }
        Ok(given)
    }
}

/// Builds the options type. The values stand in as defaults, since clap has checked them once.
pub(crate) fn parse<O: Args>(options: &Options) -> anyhow::Result<O> {
    let mut command = Flags::of::<O>().alone().mut_args(|arg| {
        if secret_variable(&arg).is_some() {
            return arg;
        }
        let arg = unconstrained(arg).env(None);
        match options.get(arg.get_id().as_str()) {
            Some(values) => arg.default_values(values.clone()),
            None => arg,
        }
    });
    let groups: Vec<_> = command.get_groups().map(|group| group.get_id().clone()).collect();
    for group in groups {
        command = command.mut_group(group, |group| group.required(false));
    }
    let parsed =
        command.try_get_matches_from([""; 0]).and_then(|found| O::from_arg_matches(&found));
    parsed.map_err(|error| anyhow!("the thread's options do not fit: {}", cause_of(&error)))
}

/// A clap error without its label, usage and tips.
pub(crate) fn cause_of(error: &clap::Error) -> String {
    let text = error.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    cause.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn unconstrained(arg: Arg) -> Arg {
    arg.required(false)
        .requires(Resettable::Reset)
        .required_unless_present(Resettable::Reset)
        .conflicts_with(Resettable::Reset)
}

fn secret_variable(arg: &Arg) -> Option<impl std::fmt::Display> {
    arg.get_env().filter(|_| arg.is_hide_env_values_set()).map(|name| name.display())
}

fn values(matches: &ArgMatches, id: &str) -> anyhow::Result<Option<Vec<String>>> {
    let is_path = matches.try_get_many::<PathBuf>(id).is_ok();
    let value = |raw: &std::ffi::OsStr| {
        let raw = if is_path { std::path::absolute(raw)?.into_os_string() } else { raw.to_owned() };
        let text = raw.into_string().map_err(|raw| anyhow!("{} is not UTF-8", raw.display()))?;
        let has_password = reqwest::Url::parse(&text).is_ok_and(|url| url.password().is_some());
        ensure!(!has_password, "a password in a URL would be stored with the thread; leave it out");
        Ok(text)
    };
    matches.get_raw(id).map(|values| values.map(value).collect()).transpose()
}
