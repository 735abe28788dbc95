//! The `serve` and `worker` commands: how they start and how they end.

use std::{collections::HashSet, process::ExitCode, sync::Arc, time::Duration};

use clap::ArgMatches;
use serde_json::json;
use tokio::{net::TcpListener, time::timeout};

use super::{
    Session,
    args::{Runs, Serve},
    signals::Signals,
};
use crate::{
    failure::{Code, Outcome},
    ops::Host,
    random_hex,
    scheduler::{Background, Local},
    server,
    terminal::note,
    triggers::Notifier,
};

/// After the nodes' time is up, the time that the process gets to end in good order.
const EXIT_MARGIN: Duration = Duration::from_secs(5);

impl Session {
    pub(super) async fn serve(&mut self, args: Serve, arguments: &ArgMatches) -> Outcome<ExitCode> {
        let background = self.background("serve", &args.runs, arguments)?;
        let (token, is_generated) = token()?;
        if self.client.workers.is_some() && background.notifier.is_some() {
            note("with --temporal it is the workers that notify; give them --notify");
        }
        let cannot_listen = |error| {
            Code::Unavailable
                .because(format_args!("cannot listen on {} port {}: {error}", args.host, args.port))
        };
        let listener = TcpListener::bind((args.host, args.port)).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;

        let (host, signals) = self.start(background, &args.runs).await?;
        host.tasks.spawn(server::serve(listener, Arc::clone(&host), token.clone()));

        let url = format!("http://{address}/");
        // A fragment never leaves the browser. A token of the user's own is not repeated.
        let link = if is_generated { format!("{url}#token={token}") } else { url.clone() };
        let object = json!({ "url": url, "link": link, "token": is_generated.then_some(token) });
        self.say(object, || format!("{} is serving at {link}", self.program.name))?;
        if !address.ip().is_loopback() {
            note("this is plain HTTP, open to the network; put a proxy with TLS in front of it");
        }
        stay_up(&host, &signals, &args.runs).await
    }

    pub(super) async fn work(&mut self, runs: Runs, arguments: &ArgMatches) -> Outcome<ExitCode> {
        let background = self.background("worker", &runs, arguments)?;
        if self.client.workers.is_none() {
            return Err(Code::Invalid.because("`worker` needs --temporal ADDRESS"));
        }
        let (host, signals) = self.start(background, &runs).await?;
        self.say(json!({ "max_runs": runs.max_runs }), || {
            format!("{} is working on up to {} threads at once", self.program.name, runs.max_runs)
        })?;
        stay_up(&host, &signals, &runs).await
    }

    fn background(&self, verb: &str, runs: &Runs, arguments: &ArgMatches) -> Outcome<Background> {
        if !Arc::ptr_eq(&self.program, &self.programs[0]) {
            let own = &self.programs[0].name;
            return Err(Code::Invalid.because(format_args!("`{own} {verb}` serves this graph too")));
        }
        let options = self.programs.iter().map(|program| {
            let given =
                program.options.read(arguments).map_err(|error| Code::Invalid.because(error))?;
            Ok((program.name.clone(), given.for_new_threads()))
        });
        let local = || Arc::new(Local::new(runs.max_runs as usize)) as _;
        Ok(Background {
            scheduler: self.client.workers.clone().unwrap_or_else(local),
            options: options.collect::<Outcome<_>>()?,
            notifier: runs.notify.as_deref().map(Notifier::new).transpose()?,
            shares_store: self.client.location.exclusive_folder().is_none(),
        })
    }

    /// Opens the store, proves the services and triggers, and starts the scheduler.
    async fn start(
        &mut self,
        background: Background,
        runs: &Runs,
    ) -> Outcome<(Arc<Host>, Signals)> {
        // Thread ids are made from the name, and all of a program's graphs share a store.
        let mut names = HashSet::new();
        let mut rules = self.programs.iter().flat_map(|program| &program.triggers);
        if let Some(rule) = rules.find(|rule| !names.insert(&rule.name)) {
            return Err(
                Code::Invalid.because(format_args!("two triggers are called {:?}", rule.name))
            );
        }
        let scheduler = Arc::clone(&background.scheduler);
        let host = self.client.open(Some(background), true).await?;
        for service in &host.services {
            let options = host
                .background
                .as_ref()
                .and_then(|background| background.options_of(&service.program));
            service.threads.prepare(&options.unwrap_or_default().over(None)).await?;
            service.program.triggers.iter().try_for_each(|rule| rule.check(&host))?;
        }
        let signals = Signals::catch(Duration::from_secs(runs.drain.into()) + EXIT_MARGIN).await?;
        self.client.signals = Some(signals.clone());
        scheduler.start(&host).await?;
        Ok((host, signals))
    }
}

async fn stay_up(host: &Host, signals: &Signals, runs: &Runs) -> Outcome<ExitCode> {
    let is_asked = host.stop.run_until_cancelled(signals.received()).await.is_some();
    note("stopping once the running nodes have finished; a second signal stops at once");
    if timeout(Duration::from_secs(runs.drain.into()), host.drain()).await.is_err() {
        let when = if host.has_workers() { "in another worker" } else { "at the next start" };
        note(format_args!("stopped with nodes still running; they run again {when}"));
    }
    Ok(if is_asked { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn token() -> Outcome<(String, bool)> {
    let Some(token) = std::env::var_os("GRAPH_TOKEN") else {
        return Ok((random_hex::<24>(), true));
    };
    let token = token.to_str().unwrap_or_default().trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Code::Invalid.because(
            "GRAPH_TOKEN must be ASCII letters, digits or signs, and not empty; unset it to have one made",
        ));
    }
    Ok((token.to_owned(), false))
}
