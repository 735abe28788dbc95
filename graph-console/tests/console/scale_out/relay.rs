//! Stands between the processes and PostgreSQL, to see and to lose what passes.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    runtime::Runtime,
};

/// What to do to commits, and what has become of them.
#[derive(Default)]
pub(super) struct Traffic {
    /// Cuts the connection in place of every so many replies to a commit. Zero cuts none.
    pub(super) lose_every: AtomicUsize,
    /// Holds each commit up for a while, and never passes its reply on.
    pub(super) is_stalling: AtomicBool,
    pub(super) lost: AtomicUsize,
    pub(super) refused: AtomicUsize,
    stored: AtomicUsize,
}

pub(super) struct Relay {
    /// The database, by way of the relay.
    pub(super) url: String,
    pub(super) traffic: Arc<Traffic>,
    /// Its own, so that it goes on while a test blocks.
    runtime: Option<Runtime>,
}

impl Relay {
    pub(super) fn to(url: &str) -> Self {
        let mut url = reqwest::Url::parse(url).unwrap();
        let database = ("127.0.0.1", url.port().unwrap());
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        // In a debug build each login keeps the thread that renews claims busy, so there are few.
        url.set_query(Some("sslmode=disable&pool_size=3"));
        let (runtime, traffic) = (Runtime::new().unwrap(), Arc::<Traffic>::default());
        let shared = Arc::clone(&traffic);
        runtime.spawn(async move {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((client, _)) = listener.accept().await {
                let traffic = Arc::clone(&shared);
                tokio::spawn(async move {
                    pass_on(client, TcpStream::connect(database).await?, &traffic).await
                });
            }
        });
        Self { url: url.into(), traffic, runtime: Some(runtime) }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

async fn pass_on(
    mut client: TcpStream,
    mut server: TcpStream,
    traffic: &Traffic,
) -> io::Result<()> {
    /// Far longer than a worker takes to come and look.
    const STALL: Duration = Duration::from_secs(3);
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut request, mut reply) = (Vec::with_capacity(1 << 16), Vec::with_capacity(1 << 16));
    let says = |bytes: &[u8], word| String::from_utf8_lossy(bytes).contains::<&str>(word);
    loop {
        let count = tokio::select! {
            count = client.read_buf(&mut request) => count?,
            count = server.read_buf(&mut reply) => count?,
        };
        if count == 0 {
            return Ok(());
        }
        // Only a commit carries a head, and only the reply to one has these outcomes.
        let is_stalling = traffic.is_stalling.load(SeqCst);
        if is_stalling && says(&request, "\"nonce\"") {
            tokio::time::sleep(STALL).await;
        }
        if says(&reply, "fenced") {
            traffic.refused.fetch_add(1, SeqCst);
        }
        if says(&reply, "stored") {
            let number = traffic.stored.fetch_add(1, SeqCst) + 1;
            if is_stalling || number.is_multiple_of(traffic.lose_every.load(SeqCst)) {
                traffic.lost.fetch_add(1, SeqCst);
                return if is_stalling { std::future::pending().await } else { Ok(()) };
            }
        }
        server.write_all(&request).await?;
        client.write_all(&reply).await?;
        request.clear();
        reply.clear();
    }
}
