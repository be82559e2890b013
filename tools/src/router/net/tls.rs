//! Mutual TLS: each end shows a certificate that the site's authority has signed.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use iqr::service::Wrapper;
use rustls::client::danger::ServerCertVerifier;
use rustls::client::{Resumption, WebPkiServerVerifier};
use rustls::crypto::ring;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, ClientConnection, RootCertStore, ServerConfig, StreamOwned};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::router::config::TlsFiles;
use crate::text_file::{self, is_blank};

const NOTICE_OF_EXPIRY: Duration = Duration::from_secs(30 * 86_400);

pub struct Credentials {
    pub acceptor: TlsAcceptor,
    pub connector: TlsConnector,
    /// The first in our certificate.
    pub name: Option<String>,
    pub authorities: Vec<CertificateDer<'static>>,
    /// Why those who trust our authorities will refuse our certificate, if they will.
    pub flaw: Option<String>,
    ends_soon: bool,
}

/// As the PEM reader needs it, whatever an editor or a mail has done to its lines.
pub fn read_pem(path: &Path) -> Result<Vec<u8>, String> {
    let text = text_file::read(path).map_err(|failure| failure.cause)?;
    let lines = text_file::lines(&text).map(|(line, _)| line.trim_matches(is_blank));
    Ok(String::from_iter(lines.flat_map(|line| [line, "\n"])).into_bytes())
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let pem = read_pem(path)?;
    match CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => Err(format!(
            "{} holds no sound certificate in PEM",
            path.display()
        )),
    }
}

/// The DNS names other than wildcards, in lower case.
pub fn names_in(certificate: &CertificateDer<'_>) -> Vec<String> {
    let parsed = webpki::EndEntityCert::try_from(certificate);
    let names = parsed.iter().flat_map(|parsed| parsed.valid_dns_names());
    names
        .filter(|name| !name.contains('*'))
        .map(str::to_ascii_lowercase)
        .collect()
}

impl Credentials {
    pub fn warning(&self) -> Option<String> {
        let refused = self
            .flaw
            .as_ref()
            .map(|flaw| format!("peers will refuse this host's certificate: {flaw}"));
        refused.or(self
            .ends_soon
            .then(|| "this host's certificate expires within 30 days".into()))
    }

    /// For the library's client, which blocks.
    pub fn wrapper(&self, host: &str) -> Wrapper {
        let (config, host) = (self.connector.config().clone(), host.to_owned());
        Arc::new(move |mut socket| {
            let name = ServerName::try_from(host.clone()).map_err(io::Error::other)?;
            let mut tls = ClientConnection::new(config.clone(), name).map_err(io::Error::other)?;
            let shaken = tls.complete_io(&mut socket);
            shaken.map_err(|error| io::Error::other(explain(&error)))?;
            Ok(Box::new(StreamOwned::new(tls, socket)))
        })
    }

    pub fn load(files: &TlsFiles) -> Result<Self, String> {
        let own = files.certificate.display();
        let mut chain = certificates(&files.certificate)?;
        let authorities = match &files.authority {
            Some(path) => certificates(path)?,
            None if chain.len() > 1 => chain.split_off(chain.len() - 1),
            None => {
                return Err(format!(
                    "{own} does not end with its authority's certificate; append that"
                ));
            }
        };
        if webpki::EndEntityCert::try_from(&chain[0]).is_err() {
            return Err(format!(
                "{own} does not start with a sound certificate of X.509 version 3"
            ));
        }
        let key_file = files.key.as_ref().unwrap_or(&files.certificate);
        let key = PrivateKeyDer::from_pem_slice(&read_pem(key_file)?).map_err(|_| {
            format!(
                "{} holds no unencrypted private key in PEM",
                key_file.display()
            )
        })?;
        Self::new(chain, key, authorities).map_err(|cause| format!("cannot use {own}: {cause}"))
    }

    fn new(
        chain: Vec<CertificateDer<'static>>,
        key: PrivateKeyDer<'static>,
        authorities: Vec<CertificateDer<'static>>,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let mut roots = RootCertStore::empty();
        for authority in &authorities {
            roots.add(authority.clone())?;
        }
        #[allow(
            deprecated,
            reason = "it lacks post-quantum keys, but the other provider takes minutes to build"
        )]
        let provider = Arc::new(ring::default_provider());
        let roots = Arc::new(roots);
        let verifier =
            WebPkiClientVerifier::builder_with_provider(roots.clone(), provider.clone()).build()?;
        let name = names_in(&chain[0]).into_iter().next();
        let as_server =
            WebPkiServerVerifier::builder_with_provider(roots.clone(), provider.clone()).build()?;
        let flaw_at = |time: Duration| {
            let Some(own) = name
                .as_deref()
                .and_then(|name| ServerName::try_from(name).ok())
            else {
                return Some(
                    "it has no DNS name among its alternative names, or only a wildcard".into(),
                );
            };
            let time = UnixTime::since_unix_epoch(time);
            let as_client = verifier
                .verify_client_cert(&chain[0], &chain[1..], time)
                .err();
            let as_server = || {
                as_server
                    .verify_server_cert(&chain[0], &chain[1..], &own, &[], time)
                    .err()
            };
            as_client.or_else(as_server).map(|error| error.to_string())
        };
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let (flaw, ends_soon) = (flaw_at(now), flaw_at(now + NOTICE_OF_EXPIRY).is_some());

        let mut server = ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain.clone(), key.clone_key())?;
        let mut client = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_client_auth_cert(chain, key)?;
        // Each connection proves its certificate anew.
        server.send_tls13_tickets = 0;
        client.resumption = Resumption::disabled();
        Ok(Self {
            acceptor: Arc::new(server).into(),
            connector: Arc::new(client).into(),
            name,
            authorities,
            flaw,
            ends_soon,
        })
    }
}

/// An error's text, with what to do if it comes from TLS.
pub fn explain(error: &io::Error) -> String {
    use rustls::CertificateError::{BadSignature, UnknownIssuer};
    use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage};
    let advice = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(InvalidMessage(_)) => "; the peer may have no Certificate line",
        Some(InvalidCertificate(UnknownIssuer | BadSignature)) => "; it is from another authority",
        Some(AlertReceived(_)) => "; the peer refuses the TLS handshake, and its log says why",
        _ => "",
    };
    format!("{error}{advice}")
}
