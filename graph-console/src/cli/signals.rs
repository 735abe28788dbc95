//! Ctrl-C and SIGTERM.

use std::{io, process::ExitCode, time::Duration};

use tokio::sync::watch;

use crate::failure::{Code, Outcome};

const INTERRUPTED: u8 = 130;

/// The first signal asks the command to end. A second one, or a command that dawdles, ends the process.
#[derive(Clone)]
pub(super) struct Signals(watch::Receiver<Option<u8>>);

impl Signals {
    /// They get a thread of their own, so that a node that blocks tokio's cannot make them go unheard.
    pub(super) async fn catch(patience: Duration) -> Outcome<Self> {
        let (sender, receiver) = watch::channel(None);
        let (ready, is_ready) = tokio::sync::oneshot::channel();
        let listen = async move {
            let mut source = match Source::new() {
                Ok(source) => source,
                Err(error) => return drop(ready.send(Err(error))),
            };
            let _ = ready.send(Ok(()));
            let code = source.next().await;
            sender.send_replace(Some(code));
            let _ = tokio::time::timeout(patience, source.next()).await;
            std::process::exit(code.into());
        };
        let caught = async {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            std::thread::spawn(move || runtime.block_on(listen));
            is_ready.await.map_err(io::Error::other)?
        };
        caught.await.map_err(|error| {
            Code::Internal.because(format_args!("cannot catch signals: {error}"))
        })?;
        Ok(Self(receiver))
    }

    /// Waits for a signal, and gives the exit code that shells expect after it.
    pub(super) async fn received(&self) -> ExitCode {
        let code = self.0.clone().wait_for(Option::is_some).await.ok().and_then(|code| *code);
        code.unwrap_or(INTERRUPTED).into()
    }
}

#[cfg(unix)]
struct Source([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Source {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) -> u8 {
        const TERMINATED: u8 = 143;
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = terminate.recv() => TERMINATED,
        }
    }
}

#[cfg(windows)]
struct Source(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Source {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) -> u8 {
        self.0.recv().await;
        INTERRUPTED
    }
}
