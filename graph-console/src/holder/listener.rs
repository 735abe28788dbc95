//! The holder's side.

use std::{
    io,
    net::Ipv4Addr,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpStream},
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Card, Hello, MAX_GREETING_BYTES, MAX_LINE_BYTES, Message, VERSION, Welcome, receive, split,
    transmit,
};
use crate::{is_same_secret, ops::Host, random_hex, terminal};

const GREETING_PATIENCE: Duration = Duration::from_secs(10);

/// Serves other processes' commands until it is dropped.
pub(crate) struct Holder {
    card: PathBuf,
    _open: DropGuard,
}

impl Holder {
    /// The process does its own work all the same where it cannot listen, as in some sandboxes.
    pub(crate) async fn start(folder: &Path, host: &Arc<Host>) -> Option<Self> {
        let unshared = |error: &io::Error| {
            terminal::note(format_args!(
                "other commands cannot use the store until this one ends: {error}"
            ));
        };
        Self::listen(folder, Arc::clone(host)).await.inspect_err(unshared).ok()
    }

    /// Drains the host, serving guests to the last, and then sees the latecomers out.
    pub(crate) async fn close(holder: Option<Self>, host: &Host) {
        host.drain().await;
        drop(holder);
        host.drain().await;
    }

    async fn listen(folder: &Path, host: Arc<Host>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (token, proof) = (random_hex::<32>(), random_hex::<32>());
        let card = Card { address: listener.local_addr()?, token, proof };
        // A temporary file is private from its first moment, and appears whole.
        let file = tempfile::NamedTempFile::new_in(folder)?;
        std::fs::write(&file, serde_json::to_vec(&card)?)?;
        file.persist(Card::path(folder))?;
        let closed = CancellationToken::new();
        let holder = Self { card: Card::path(folder), _open: closed.clone().drop_guard() };
        tokio::spawn(async move {
            while let Some(accepted) = closed.run_until_cancelled(listener.accept()).await {
                match accepted {
                    Ok((stream, _)) => drop(tokio::spawn(attend(
                        stream,
                        card.clone(),
                        Arc::clone(&host),
                        closed.clone(),
                    ))),
                    // Such as too many open files, which passes.
                    Err(_) => sleep(Duration::from_millis(100)).await,
                }
            }
        });
        Ok(holder)
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.card);
    }
}

async fn attend(
    stream: TcpStream,
    card: Card,
    host: Arc<Host>,
    closed: CancellationToken,
) -> io::Result<()> {
    let (mut reader, mut writer) = split(stream)?;
    let hello: Hello =
        timeout(GREETING_PATIENCE, receive(&mut reader, MAX_GREETING_BYTES)).await??;
    let _at_work = host.tasks.token();
    let is_welcome = is_same_secret(&hello.token, &card.token) && hello.version == VERSION;
    let Some(service) = host.service(&hello.graph).filter(|_| is_welcome && !closed.is_cancelled())
    else {
        return Ok(());
    };
    transmit(&mut writer, Welcome { proof: card.proof, is_server: host.background.is_some() })
        .await?;
    let request = timeout(GREETING_PATIENCE, receive(&mut reader, MAX_LINE_BYTES)).await??;

    let (events, mut unsent) = mpsc::channel(64);
    let call = async move { service.call(request, Some(&events)).await };
    let forward = async {
        while let Some(event) = unsent.recv().await {
            transmit(&mut writer, Message::Event(event)).await?;
        }
        io::Result::Ok(())
    };
    let work = async { tokio::try_join!(async { Ok(call.await) }, forward) };
    let (reply, ()) = tokio::select! {
        done = work => done?,
        // The guest has gone, and its command ends as it would have in its own process.
        _ = reader.read_u8() => return Ok(()),
    };
    transmit(&mut writer, Message::Reply(reply)).await
}
