//! The side of a command that finds the store held.

use std::{io, path::Path, time::Duration};

use serde_json::Value;
use tokio::{net::TcpStream, time::timeout};

use super::{
    Card, Hello, MAX_GREETING_BYTES, MAX_LINE_BYTES, Message, Reader, VERSION, Welcome, Writer,
    receive, split, transmit,
};
use crate::{
    failure::{Code, Outcome},
    is_same_secret,
    ops::{Events, Request},
};

/// A holder that is suspended accepts a connection, and then says nothing.
const WELCOME_PATIENCE: Duration = Duration::from_secs(3);

/// A connection to the holder, good for one request.
pub(crate) struct Guest {
    reader: Reader,
    writer: Writer,
    pub(crate) is_server: bool,
}

impl Guest {
    /// `None` unless a live process holds the folder and operates this graph.
    pub(crate) async fn connect(folder: &Path, graph: &str) -> Option<Self> {
        let card: Card = serde_json::from_slice(&std::fs::read(Card::path(folder)).ok()?).ok()?;
        if !card.address.ip().is_loopback() {
            return None;
        }
        let greet = async {
            let (mut reader, mut writer) = split(TcpStream::connect(card.address).await?)?;
            let hello = Hello { token: card.token, version: VERSION.into(), graph: graph.into() };
            transmit(&mut writer, hello).await?;
            let Welcome { proof, is_server } = receive(&mut reader, MAX_GREETING_BYTES).await?;
            io::Result::Ok(is_same_secret(&proof, &card.proof).then_some(Self {
                reader,
                writer,
                is_server,
            }))
        };
        timeout(WELCOME_PATIENCE, greet).await.ok()?.ok()?
    }

    pub(crate) async fn call(mut self, request: &Request, events: &Events) -> Outcome<Value> {
        let exchange = async {
            transmit(&mut self.writer, request).await?;
            loop {
                match receive(&mut self.reader, MAX_LINE_BYTES).await? {
                    Message::Event(event) => drop(events.send(event).await),
                    Message::Reply(reply) => return io::Result::Ok(reply),
                }
            }
        };
        exchange.await.unwrap_or_else(|error| {
            Err(match error.kind() {
                io::ErrorKind::InvalidData => Code::Internal.because(format_args!(
                    "cannot talk to the process that holds the store: {error}"
                )),
                _ => Code::Unavailable
                    .because("the process that held the store ended before it replied"),
            })
        })
    }
}
