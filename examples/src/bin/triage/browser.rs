//! Screenshots of pages that nobody has vetted.

use std::{fs, os::unix::fs::MetadataExt, time::Duration};

use graph_agents::command::{Command, Exit};
use graph_runtime::{NodeError, NodeResult};
use maud::{DOCTYPE, html};

/// A page may use only what it holds itself: no address, and no other file.
const POLICY: &str = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'none'";

const FLAGS: [&str; 15] = [
    "--headless",
    "--window-size=1280,960",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    // Lets the page's timers run for a moment, and keeps its frame on the same clock.
    "--virtual-time-budget=2000",
    "--disable-features=IsolateSandboxedIframes",
    // These close what the policy does not cover, such as preconnects and the browser's own calls.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

pub(crate) struct Browser {
    program: String,
    timeout: Duration,
}

impl Browser {
    pub(crate) fn new(program: String, timeout_seconds: u64) -> Self {
        Self { program, timeout: Duration::from_secs(timeout_seconds) }
    }

    /// The page as a PNG. The inner error is the page's fault, and the outer one the browser's.
    pub(crate) async fn screenshot(&self, page: &str) -> NodeResult<Result<Vec<u8>, String>> {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path();
        fs::write(folder.join("frame.html"), framed(page))?;
        // Chromium does not start as root with its sandbox on. A new folder is its maker's.
        let is_root = folder.metadata()?.uid() == 0;
        let browser = Command::new(&self.program)
            .args(FLAGS)
            .args(is_root.then_some("--no-sandbox"))
            .args(["--user-data-dir=profile", "--screenshot=page.png", "frame.html"])
            .folder(folder)
            .env("TMPDIR", folder)
            .timeout(self.timeout);
        let output = browser.output().await.map_err(|error| {
            NodeError::fatal(format!("{error}; install Chromium, or name it with --browser"))
        })?;
        match (fs::read(folder.join("page.png")), output.exit) {
            (_, Exit::TimedOut(limit)) => Ok(Err(format!("it did not render within {limit:?}"))),
            (Ok(png), _) => Ok(Ok(png)),
            _ => Err(format!("the browser made no screenshot, and {}", output.report()).into()),
        }
    }
}

/// The page in a frame that fills the window, under [`POLICY`], which it cannot navigate away from.
fn framed(page: &str) -> String {
    let fill = "position: fixed; inset: 0; width: 100%; height: 100%; border: 0";
    let frame = html! {
        (DOCTYPE)
        meta charset="utf-8";
        meta http-equiv="Content-Security-Policy" content=(POLICY);
        iframe sandbox="allow-scripts" style=(fill) srcdoc=(page) {}
    };
    frame.into_string()
}
