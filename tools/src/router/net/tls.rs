//! Mutual TLS: each end shows a certificate that the site's authority has signed.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustls::client::Resumption;
use rustls::crypto::ring;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::router::config::TlsFiles;
use crate::text_file::{self, is_blank};

pub struct Credentials {
    pub acceptor: TlsAcceptor,
    pub connector: TlsConnector,
    /// The first in our certificate.
    pub name: Option<String>,
    pub authorities: Vec<CertificateDer<'static>>,
    /// Why those who trust our authorities will refuse our certificate, if they will.
    pub flaw: Option<String>,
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

/// The DNS names, in lower case.
pub fn names_in(certificate: &CertificateDer<'_>) -> Vec<String> {
    let parsed = webpki::EndEntityCert::try_from(certificate);
    let names = parsed.iter().flat_map(|parsed| parsed.valid_dns_names());
    names.map(str::to_ascii_lowercase).collect()
}

impl Credentials {
    pub fn load(files: &TlsFiles) -> Result<Self, String> {
        let own = files.certificate.display();
        let mut chain = certificates(&files.certificate)?;
        let authorities = match &files.authority {
            Some(path) => certificates(path)?,
            None if chain.len() > 1 => chain.split_off(chain.len() - 1),
            None => {
                return Err(format!(
                    "{own} does not end with its authority's certificate; add an Authority line"
                ));
            }
        };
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
        let verified = verifier.verify_client_cert(&chain[0], &chain[1..], UnixTime::now());
        let name = names_in(&chain[0]).into_iter().next();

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
            flaw: verified.err().map(|error| error.to_string()),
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
