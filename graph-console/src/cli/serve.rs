//! The `serve` command: how a server starts and how it ends.

use std::{process::ExitCode, sync::Arc, time::Duration};

use clap::ArgMatches;
use serde_json::json;
use tokio::{net::TcpListener, time::timeout};

use super::{Session, args::Serve, signals::Signals};
use crate::{
    failure::{Code, Outcome},
    random_hex,
    scheduler::{Background, Local, Scheduler},
    server,
    terminal::note,
    triggers::Notifier,
};

/// After the nodes' time is up, the time that the process gets to end in good order.
const EXIT_MARGIN: Duration = Duration::from_secs(5);

impl Session {
    pub(super) async fn serve(&mut self, args: Serve, arguments: &ArgMatches) -> Outcome<ExitCode> {
        if !Arc::ptr_eq(&self.program, &self.programs[0]) {
            let own = &self.programs[0].name;
            return Err(Code::Invalid.because(format_args!("`{own} serve` serves this graph too")));
        }
        let (token, is_generated) = token()?;
        let options = self.programs.iter().map(|program| {
            let given =
                program.options.read(arguments).map_err(|error| Code::Invalid.because(error))?;
            Ok((program.name.clone(), given.for_new_threads()))
        });
        let scheduler: Arc<dyn Scheduler> = Arc::new(Local::new(args.max_runs as usize));
        let background = Background {
            scheduler: Arc::clone(&scheduler),
            options: options.collect::<Outcome<_>>()?,
            notifier: args.notify.as_deref().map(Notifier::new).transpose()?,
        };
        let cannot_listen = |error| {
            Code::Unavailable
                .because(format_args!("cannot listen on {} port {}: {error}", args.host, args.port))
        };
        let listener = TcpListener::bind((args.host, args.port)).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;

        let host = self.client.open(Some(background), true).await?;
        for service in &host.services {
            let options = host
                .background
                .as_ref()
                .and_then(|background| background.options_of(&service.program));
            service.threads.prepare(&options.unwrap_or_default().over(None)).await?;
            service.program.triggers.iter().try_for_each(|rule| rule.check(&host))?;
        }
        let drain = Duration::from_secs(args.drain.into());
        let signals = Signals::catch(drain + EXIT_MARGIN).await?;
        self.client.signals = Some(signals.clone());
        scheduler.start(&host).await?;
        host.tasks.spawn(server::serve(listener, Arc::clone(&host), token.clone()));

        let url = format!("http://{address}/");
        // A fragment never leaves the browser. A token of the user's own is not repeated.
        let link = if is_generated { format!("{url}#token={token}") } else { url.clone() };
        let object = json!({ "url": url, "link": link, "token": is_generated.then_some(token) });
        self.say(object, || format!("{} is serving at {link}", self.program.name))?;
        if !address.ip().is_loopback() {
            note("this is plain HTTP, open to the network; put a proxy with TLS in front of it");
        }

        signals.received().await;
        note("stopping once the running nodes have finished; a second signal stops at once");
        if timeout(drain, host.drain()).await.is_err() {
            note("stopped with nodes still running; they run again at the next start");
        }
        Ok(ExitCode::SUCCESS)
    }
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
