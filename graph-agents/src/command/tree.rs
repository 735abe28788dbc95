//! A process whose whole tree ends with it, and with us.
//!
//! No code of ours runs after a `SIGKILL`, but the kernel closes our pipes. So a small shell
//! script waits on a pipe and ends the tree when it closes. Timeouts and dropped futures take the
//! same way.

use std::{io, process::Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

pub(super) const SHELL: &str = "/bin/sh";

pub(super) struct Tree {
    pub(super) root: Box<dyn ChildWrapper>,
    watchdog: Child,
}

impl Tree {
    pub(super) async fn spawn(mut command: Command) -> io::Result<Self> {
        // A name of its own for each command, so that nested commands keep the outer markers.
        let marker = format!("GRAPH_COMMAND_{}_{:016X}", std::process::id(), fastrand::u64(..));
        let mut watchdog = Command::new(SHELL);
        watchdog.args(["-c", include_str!("watchdog.sh"), "watchdog", &marker]).current_dir("/");
        // The system's own tools come first: `PATH` may be narrow, or name a project's.
        let path = std::env::var("PATH").unwrap_or_default();
        watchdog.env("PATH", format!("/usr/bin:/bin:{path}"));
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it is out of reach of signals meant for ours, such as Ctrl-C.
        #[cfg(unix)]
        watchdog.process_group(0);
        let mut watchdog = watchdog
            .spawn()
            .map_err(|error| io::Error::other(format!("commands need {SHELL}: {error}")))?;

        command.env(marker, "1");
        let root = spawn_session(command)?;
        if let (Some(pipe), Some(id)) = (&mut watchdog.stdin, root.id()) {
            pipe.write_all(format!("{id}\n").as_bytes()).await?;
        }
        Ok(Self { root, watchdog })
    }

    /// Ends what is left of the tree, and waits until it is gone.
    pub(super) async fn end(mut self) -> io::Result<()> {
        // Waiting closes the pipe.
        self.watchdog.wait().await?;
        // It does nothing unless someone has killed the watchdog.
        let _ = self.root.start_kill();
        Ok(())
    }
}

/// A new session is a new group that has no terminal. A prompt on `/dev/tty`, such as ssh's, then
/// fails at once, where a background job would be stopped until its time is up.
fn spawn_session(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessSession);
    // The wrapper would wait for the whole group, which is the watchdog's to end.
    Ok(command.spawn()?.into_inner())
}
