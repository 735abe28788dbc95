//! How a program describes itself.

use std::{marker::PhantomData, process::ExitCode, sync::Arc};

use clap::Args;
use futures::FutureExt;
use graph_runtime::{Graph, State, graph::UpdateOf};

use crate::{
    Trigger, cli,
    ops::{Hooks, Typed},
    options::{self, Flags},
    program::{Program, ReadInput},
    triggers::Rule,
};

/// The options of a program that has none.
#[derive(Debug, Clone, Copy, Default, Args)]
pub struct NoOptions {}

/// The command line and server of the graph `G`, whose services are built from the options `O`.
///
/// A thread remembers its options, with each `PathBuf` made absolute, so that later commands build
/// the same services without flags. Keys belong in the environment, and are never remembered.
#[must_use = "a console does nothing until `main` is called"]
pub struct Console<G: Graph, O = NoOptions> {
    name: String,
    about: Option<String>,
    document: Option<String>,
    input: Option<(Flags, ReadInput)>,
    hooks: Hooks<G>,
    triggers: Vec<Rule>,
    companions: Vec<Program>,
    options: PhantomData<fn(O)>,
}

impl<G: Graph, O: Args + 'static> Console<G, O> {
    /// A program called `name`. `services` is called only by commands that run nodes.
    pub fn new<F>(name: &str, services: impl Fn(O) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = anyhow::Result<G::Deps>> + Send + 'static,
    {
        let hooks =
            Hooks::new(Box::new(move |options| Ok(services(options::parse(options)?).boxed())));
        Self {
            name: name.to_owned(),
            about: None,
            document: None,
            input: None,
            hooks,
            triggers: Vec::new(),
            companions: Vec::new(),
            options: PhantomData,
        }
    }

    /// Says what the program does, in `--help` and its skill. The default is the graph's doc comment.
    pub fn about(mut self, about: &str) -> Self {
        self.about = Some(about.to_owned());
        self
    }

    /// Gives `run` the arguments `I`, and turns them into the thread's input.
    pub fn input<I: Args>(
        mut self,
        input: impl Fn(I, &O) -> anyhow::Result<UpdateOf<G>> + Send + Sync + 'static,
    ) -> Self {
        let read: ReadInput = Box::new(move |matches, options| {
            let update = input(I::from_arg_matches(matches)?, &options::parse(options)?)?;
            Ok(serde_json::to_value(update)?)
        });
        self.input = Some((Flags::of::<I>(), read));
        self
    }

    /// Names the text field that people read and edit.
    ///
    /// # Panics
    ///
    /// If the state has no such field.
    #[track_caller]
    pub fn document(mut self, field: &str) -> Self {
        let is_known = G::State::FIELDS.iter().any(|known| known.name == field);
        assert!(is_known, "the state of `{}` has no field `{field}`", G::SHAPE.name);
        self.document = Some(field.to_owned());
        self
    }

    /// Sums a state up for people. It is shown after the document, in place of the other fields.
    pub fn summary(
        mut self,
        summary: impl Fn(&G::State) -> String + Send + Sync + 'static,
    ) -> Self {
        self.hooks.summary = Some(Box::new(summary));
        self
    }

    /// Says what an approval writes. The default is `approved = true`, if there is such a field.
    pub fn approve(
        mut self,
        approve: impl Fn(&G::State) -> UpdateOf<G> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.approve = Some(Box::new(approve));
        self
    }

    /// Says what a rejection with some feedback writes.
    ///
    /// The default is `approved = false` and `feedback`. Without a field `approved` it refuses,
    /// because the pause would be passed just as for an approval.
    pub fn reject(
        mut self,
        reject: impl Fn(&G::State, &str) -> UpdateOf<G> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.reject = Some(Box::new(reject));
        self
    }

    /// Words the line that is printed when a node finishes.
    ///
    /// It gets the node's update merged into an empty state, so an `append` field holds just what
    /// this node added. For `None` the line names the fields that were written.
    pub fn progress(
        mut self,
        progress: impl Fn(G, &G::State) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.progress = Some(Box::new(progress));
        self
    }

    /// Adds a trigger, which `serve` fires. No other trigger of the program may have its name.
    pub fn trigger(mut self, trigger: Trigger<G>) -> Self {
        self.triggers.push(trigger.into_rule());
        self
    }

    /// Adds another graph that shares this one's store, memory and server.
    ///
    /// Its commands come after its name, as in `writer editor show ID`, and its routes after
    /// `/editor`.
    pub fn with<H: Graph, P: Args + 'static>(mut self, other: Console<H, P>) -> Self {
        self.companions.extend(other.into_programs());
        self
    }

    /// Starts tokio, carries out the process's command line, and gives the code to exit with.
    pub fn main(self) -> ExitCode {
        cli::main(self.into_programs().into_iter().map(Arc::new).collect())
    }

    fn into_programs(self) -> Vec<Program> {
        let hooks = Arc::new(self.hooks);
        let program = Program {
            name: self.name,
            about: self.about.unwrap_or_else(|| G::SHAPE.docs.trim().to_owned()),
            shape: G::SHAPE,
            fields: G::State::FIELDS,
            first_state: serde_json::to_value(G::State::default()).unwrap_or_default(),
            document: self.document,
            can_reject: hooks.can_reject(),
            options: Flags::of::<O>(),
            input: self.input,
            check: |writes| writes.decode::<UpdateOf<G>>().map(drop),
            bind: Box::new(move |store| Box::new(Typed::new(Arc::clone(&hooks), store))),
            triggers: self.triggers,
        };
        [program].into_iter().chain(self.companions).collect()
    }
}
