//! `sslmode` and its files, with the meaning that libpq gives them.

use std::sync::Arc;

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

pub(crate) struct TlsOptions {
    pub(crate) mode: Option<String>,
    pub(crate) root_cert: Option<String>,
    pub(crate) cert: Option<String>,
    pub(crate) key: Option<String>,
}

impl TlsOptions {
    pub(crate) fn build(self) -> Result<(SslMode, MakeRustlsConnect), String> {
        let root_cert = self.root_cert.as_deref();
        let default = if root_cert == Some("system") { "verify-full" } else { "prefer" };
        let mode = self.mode.as_deref().unwrap_or(default);
        let demand = match mode {
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => return Err(MODES.into()),
        };
        let roots = match (mode, root_cert) {
            ("verify-full", None | Some("system")) => {
                Some(rustls_native_certs::load_native_certs().certs)
            }
            // Anyone can get a certificate from a public authority, for some name.
            (_, Some("system")) => return Err("sslrootcert=system needs verify-full".into()),
            ("verify-ca", None) => return Err("sslmode=verify-ca needs sslrootcert".into()),
            ("disable", _) | (_, None) => None,
            (_, Some(file)) => Some(certificates("sslrootcert", file)?),
        };

        #[allow(deprecated, reason = "ring has no post-quantum algorithms, but is quick to build")]
        let provider = Arc::new(crypto::ring::default_provider());
        let verifier = Verifier {
            roots: roots.map(Roots::new),
            checks_name: mode == "verify-full",
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (self.cert, self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(cert), Some(key)) => {
                // The parser's own message may quote the file.
                let key = PrivateKeyDer::from_pem_slice(&read("sslkey", &key)?)
                    .map_err(|_| format!("sslkey {key} holds no unencrypted key in PEM form"))?;
                builder
                    .with_client_auth_cert(certificates("sslcert", &cert)?, key)
                    .map_err(|error| format!("sslcert and sslkey: {error}"))?
            }
            _ => return Err("sslcert and sslkey go together".into()),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok((demand, MakeRustlsConnect::new(config)))
    }
}

const MODES: &str = "sslmode takes disable, allow, prefer, require, verify-ca or verify-full";

fn read(option: &str, file: &str) -> Result<Vec<u8>, String> {
    std::fs::read(file).map_err(|error| format!("{option} {file}: {error}"))
}

fn certificates(option: &str, file: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let bytes = read(option, file)?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let found = CertificateDer::pem_slice_iter(text).collect::<Result<Vec<_>, _>>().ok();
    let found = found.filter(|found| !found.is_empty());
    found.ok_or_else(|| format!("{option} {file} holds no certificate in PEM form"))
}

#[derive(Debug)]
struct Roots {
    anchors: RootCertStore,
    certificates: Vec<CertificateDer<'static>>,
}

impl Roots {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(certificates.iter().cloned());
        Self { anchors, certificates }
    }
}

#[derive(Debug)]
struct Verifier {
    /// With none, the connection is encrypted and any certificate will do.
    roots: Option<Roots>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let (parsed, all) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
        match verify_server_cert_signed_by_trust_anchor(&parsed, &roots.anchors, chain, now, all) {
            // rustls refuses a server whose certificate is an authority's, as a self-signed one
            // usually is. Its dates have been checked by then.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if roots.certificates.contains(certificate) => {}
            signed => signed?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
