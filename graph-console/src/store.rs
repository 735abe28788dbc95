//! What `--store` names. This is the only place that opens it.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use graph_runtime::{SledStore, Store};

use crate::failure::{Code, Outcome};

/// Stands in for a URL that must not be shown.
const PLACEHOLDER: &str = "URL";
const POSTGRES_SCHEMES: [&str; 2] = ["postgres", "postgresql"];

/// Its `Display` never shows a password.
pub(crate) enum Location {
    /// A sled folder, which one process holds at a time.
    Folder(PathBuf),
    /// The URL of a database, which any number of processes share.
    Postgres(String),
}

impl Location {
    /// An address may hold a password, so no message repeats any of it.
    pub(crate) fn parse(given: &Path) -> Outcome<Self> {
        let text = given.to_str().unwrap_or_default().trim();
        let (scheme, rest) = text.split_once(':').unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        if POSTGRES_SCHEMES.contains(&&*scheme) {
            return Ok(Self::Postgres(format!("{scheme}:{rest}")));
        }
        // Another kind of URL, or libpq's `host=... password=...`, must not become a folder's name.
        if ["://", "password=", "dbname="].iter().any(|sign| text.contains(sign)) {
            return Err(Code::Invalid.because(
                "--store takes a folder, or a URL such as postgres://USER@HOST:5432/DATABASE",
            ));
        }
        Ok(Self::Folder(given.to_owned()))
    }

    /// The folder, if only one process at a time can open this store.
    pub(crate) fn exclusive_folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(folder),
            Self::Postgres(_) => None,
        }
    }

    /// Whether opening it would create it.
    pub(crate) fn is_absent(&self) -> bool {
        self.exclusive_folder().is_some_and(|folder| matches!(folder.try_exists(), Ok(false)))
    }

    pub(crate) async fn open(&self) -> Outcome<Arc<dyn Store>> {
        match self {
            Self::Folder(folder) => {
                let (is_new, path) = (self.is_absent(), folder.clone());
                let opened = tokio::task::spawn_blocking(|| SledStore::open(path)).await;
                let store = opened.map_err(|error| Code::Internal.because(error))??;
                if is_new {
                    // The default folder is often inside a repository. The store works without this.
                    let _ = std::fs::write(folder.join(".gitignore"), "*\n");
                }
                Ok(Arc::new(store))
            }
            #[cfg(feature = "postgres")]
            Self::Postgres(url) => Ok(Arc::new(graph_postgres::PostgresStore::connect(url).await?)),
            #[cfg(not(feature = "postgres"))]
            Self::Postgres(_) => Err(Code::Invalid.because(
                "this program was built without PostgreSQL; give --store a folder, or build it \
                 with graph-console's feature `postgres`",
            )),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Postgres(url) => {
                f.write_str(if may_hold_password(url) { PLACEHOLDER } else { url })
            }
        }
    }
}

/// It errs towards yes, since the URL may be mistyped.
fn may_hold_password(url: &str) -> bool {
    let rest = url.split_once(':').map_or("", |(_, rest)| rest);
    let query = rest.split_once('?').map_or("", |(_, query)| query);
    let mut keys = query.split('&').map(|pair| pair.split('=').next().unwrap_or_default());
    rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(':'))
        || keys.any(|key| key.contains('%') || key.to_ascii_lowercase().contains("password"))
}

/// `message` with no URL of the command line in it that holds a password, if it quotes one.
pub(crate) fn without_passwords(message: &str) -> Option<String> {
    let hidden = std::env::args_os().fold(message.to_owned(), |message, argument| {
        let argument = argument.to_string_lossy();
        match argument.find("://").map(|start| &argument[start..]) {
            Some(url) if may_hold_password(url) => message.replace(url, "://..."),
            _ => message,
        }
    });
    (hidden != message).then_some(hidden)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(given: &str) -> String {
        Location::parse(Path::new(given)).map_or_else(|failure| failure.error, |at| at.to_string())
    }

    #[test]
    fn an_address_is_shown_only_if_it_has_no_password() {
        for plain in ["runs", "postgres", "postgres://me@db:5432/runs?options=-cx%3Dy", "C:/runs"] {
            assert_eq!(shown(plain), plain);
        }
        for secret in [
            "postgres://me:hunter2@db/runs",
            " PostgreSQL://me:hunter2@db/runs\r",
            "postgres:/me:hunter2@db/runs",
            "postgres://me:1/hunter2@db/runs",
            "postgres://db/runs?user=me&password=hunter2",
            "postgres://db/runs?p%61ssword=hunter2",
        ] {
            assert_eq!(shown(secret), PLACEHOLDER, "{secret}");
        }
        for other in ["mysql://me:hunter2@db", "host=db password=hunter2", "me:hunter2@db://x"] {
            assert!(shown(other).starts_with("--store takes a folder, or a URL"), "{other}");
        }
    }
}
