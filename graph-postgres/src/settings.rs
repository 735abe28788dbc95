//! What a URL asks for. No message here repeats any of it that could be a password.

use std::{error::Error, time::Duration};

use graph_runtime::store::{StoreError, StoreResult};
use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::Host};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::tls::TlsOptions;

const DEFAULT_POOL_SIZE: usize = 10;
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Settings {
    pub(crate) config: Config,
    pub(crate) tls: MakeRustlsConnect,
    pub(crate) pool_size: usize,
}

impl Settings {
    pub(crate) fn parse(url: &str) -> StoreResult<Self> {
        Self::read(url.trim()).map_err(|cause| {
            StoreError::Invalid(format!("the PostgreSQL URL cannot be used: {cause}"))
        })
    }

    fn read(url: &str) -> Result<Self, String> {
        check_shape(url)?;
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let mut query = Query(query.split('&').filter(|pair| !pair.is_empty()).collect());
        let mut option = |key: &str| query.take(key).or_else(|| from_environment(key));
        let tls = TlsOptions {
            mode: option("sslmode"),
            root_cert: option("sslrootcert"),
            cert: option("sslcert"),
            key: option("sslkey"),
        };
        let pool_size = query.take("pool_size").map_or(Ok(DEFAULT_POOL_SIZE), |size| size.parse());
        let pool_size = pool_size.ok().filter(|size| (1..=1000).contains(size));
        let pool_size = pool_size.ok_or("pool_size takes a number from 1 to 1000")?;

        let parsed = format!("{address}?{}", query.0.join("&")).parse::<Config>();
        let mut config = parsed.map_err(|error| match error.source() {
            // After an unescaped `&`, the rest of a password would be named as an option.
            Some(cause) if query.take("password").is_none() => cause.to_string(),
            _ => "an option is unknown or has a wrong value; in a password, write & as %26".into(),
        })?;
        if config.get_hosts().is_empty() {
            return Err("it names no host".into());
        }
        if let (None, Some(password)) = (config.get_password(), from_environment("password")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name(env!("CARGO_PKG_NAME"));
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(DEFAULT_CONNECT_TIMEOUT);
        }
        let (mode, tls) = tls.build()?;
        config.ssl_mode(mode);
        Ok(Self { config, tls, pool_size })
    }

    /// The first host with its port, and the database.
    pub(crate) fn name(&self) -> String {
        let host = match &self.config.get_hosts()[0] {
            Host::Tcp(host) => host.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        format!("{host}:{port}/{}", self.config.get_dbname().unwrap_or_default())
    }
}

/// Refuses a URL in which part of a password could be taken for a name, and so be shown.
fn check_shape(url: &str) -> Result<(), &'static str> {
    let rest = url.strip_prefix("postgres://").or(url.strip_prefix("postgresql://"));
    let rest = rest.ok_or("it must start with postgres:// or postgresql://")?;
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    if login.contains(['@', '/', '?']) {
        return Err("in a user name, password or option, write @ as %40, / as %2F and ? as %3F");
    }
    let (address, query) = place.split_once('?').unwrap_or((place, ""));
    let options = query.split('&').filter_map(|pair| pair.split_once('='));
    let mut names = options.filter(|(key, _)| *key != "password").map(|(_, value)| value);
    let is_mixed = |name: &str| name.to_ascii_lowercase().contains("password=");
    if is_mixed(address) || names.any(is_mixed) {
        return Err("its options begin with ?, and have & between them");
    }
    Ok(())
}

/// libpq's variable for an option, such as `PGSSLMODE`.
fn from_environment(option: &str) -> Option<String> {
    std::env::var(format!("PG{}", option.to_uppercase())).ok().filter(|value| !value.is_empty())
}

/// The `key=value` pairs of a URL.
struct Query<'a>(Vec<&'a str>);

impl Query<'_> {
    /// Removes `key`, and gives its last value.
    fn take(&mut self, key: &str) -> Option<String> {
        let prefix = format!("{key}=");
        let pair = self.0.extract_if(.., |pair| pair.starts_with(&prefix)).last()?;
        Some(percent_decode_str(&pair[prefix.len()..]).decode_utf8_lossy().into_owned())
    }
}
