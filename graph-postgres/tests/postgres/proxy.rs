//! A network between a store and the server, which counts replies and loses them.

use std::{
    io,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use crate::server::{at_port, setting};

// The first bytes of the server's messages.
const READY_FOR_QUERY: u8 = b'Z';
const AUTHENTICATION: u8 = b'R';
const ERROR: u8 = b'E';

type Rule = Box<dyn FnMut(&[u8]) -> bool + Send>;

#[derive(Default)]
pub(crate) struct Proxy {
    links: Mutex<Vec<Arc<Link>>>,
    loses: Mutex<Option<Rule>>,
}

#[derive(Default)]
struct Link {
    replies: AtomicUsize,
    is_silent: AtomicBool,
}

impl Proxy {
    /// Also gives the URL that leads to `url` through it.
    pub(crate) async fn start(url: &str) -> (Arc<Self>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = at_port(url, listener.local_addr().unwrap().port()) + "&sslmode=disable";
        let proxy = Arc::new(Self::default());
        let serving = Arc::clone(&proxy);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(Arc::clone(&serving).carry(client));
            }
        });
        (proxy, url)
    }

    /// The round trips of each connection so far, oldest first.
    pub(crate) fn round_trips(&self) -> Vec<usize> {
        self.links.lock().unwrap().iter().map(|link| link.replies.load(SeqCst)).collect()
    }

    /// Hangs up in place of each reply that `rule` picks. The server has committed by then.
    pub(crate) fn lose(&self, rule: impl FnMut(&[u8]) -> bool + Send + 'static) {
        *self.loses.lock().unwrap() = Some(Box::new(rule));
    }

    /// The connections so far stay open, but no reply comes through them any more.
    pub(crate) fn silence(&self) {
        self.links.lock().unwrap().iter().for_each(|link| link.is_silent.store(true, SeqCst));
    }

    async fn carry(self: Arc<Self>, mut client: TcpStream) -> io::Result<()> {
        let link = Arc::<Link>::default();
        self.links.lock().unwrap().push(Arc::clone(&link));
        let address = format!("127.0.0.1:{}", setting("POSTGRES_PORT"));
        let mut server = TcpStream::connect(address).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let ((mut requests, mut to_client), (replies, mut to_server)) =
            (client.split(), server.split());
        let back = async {
            let mut replies = BufReader::new(replies);
            loop {
                let reply = read_reply(&mut replies).await?;
                if self.loses.lock().unwrap().as_mut().is_some_and(|loses| loses(&reply)) {
                    return Ok(());
                }
                if !link.is_silent.load(SeqCst) {
                    link.replies.fetch_add(1, SeqCst);
                    to_client.write_all(&reply).await?;
                }
            }
        };
        tokio::select! {
            ended = tokio::io::copy(&mut requests, &mut to_server) => ended.map(drop),
            ended = back => ended,
        }
    }
}

/// The messages up to one after which the server may wait for the client.
async fn read_reply(server: &mut (impl AsyncReadExt + Unpin)) -> io::Result<Vec<u8>> {
    let mut reply = Vec::new();
    loop {
        let (kind, length) = (server.read_u8().await?, server.read_u32().await?);
        reply.push(kind);
        reply.extend(length.to_be_bytes());
        (&mut *server).take(u64::from(length) - 4).read_to_end(&mut reply).await?;
        if matches!(kind, READY_FOR_QUERY | AUTHENTICATION | ERROR) {
            return Ok(reply);
        }
    }
}
