//! Working through the process that holds a store's folder.
//!
//! The holder listens on loopback, and leaves its address and a token in the folder. A guest makes
//! one connection for each request, and both sides write one JSON value a line.

mod guest;
mod listener;

use std::{io, net::SocketAddr, path::Path};

pub(crate) use guest::Guest;
pub(crate) use listener::Holder;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::{failure::Outcome, ops::Event};

/// Holder and guest must be of one version of this crate, since requests are its own types.
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The limit of a line from someone who is yet to show a secret.
const MAX_GREETING_BYTES: u64 = 4096;
const MAX_LINE_BYTES: u64 = 1 << 30;

/// The file in the store's folder, which only its owner can read.
#[derive(Clone, Serialize, Deserialize)]
struct Card {
    address: SocketAddr,
    /// What the guest shows.
    token: String,
    /// What the holder shows, since another program may have a dead holder's port by now.
    proof: String,
}

impl Card {
    fn path(folder: &Path) -> std::path::PathBuf {
        folder.join("holder.json")
    }
}

#[derive(Serialize, Deserialize)]
struct Hello {
    token: String,
    version: String,
    graph: String,
}

/// Once this is sent, the holder stays until it has replied.
#[derive(Serialize, Deserialize)]
struct Welcome {
    proof: String,
    is_server: bool,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Event(Event),
    Reply(Outcome<Value>),
}

type Reader = BufReader<tokio::net::tcp::OwnedReadHalf>;
type Writer = tokio::net::tcp::OwnedWriteHalf;

fn split(stream: tokio::net::TcpStream) -> io::Result<(Reader, Writer)> {
    stream.set_nodelay(true)?;
    let (reader, writer) = stream.into_split();
    Ok((BufReader::new(reader), writer))
}

async fn receive<T: DeserializeOwned>(reader: &mut Reader, max_bytes: u64) -> io::Result<T> {
    let mut line = Vec::new();
    reader.take(max_bytes).read_until(b'\n', &mut line).await?;
    Ok(serde_json::from_slice(&line)?)
}

async fn transmit(writer: &mut Writer, value: impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(&value)?;
    line.push(b'\n');
    writer.write_all(&line).await
}
