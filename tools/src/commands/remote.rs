//! The options that name a router on another host.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueHint};
use iqr::vms::logical;

use crate::failure::{Failure, Outcome, Status};
use crate::router::client::Client;
use crate::router::config::{Node, TlsFiles, USUAL_PORT};
use crate::router::net::tls::Credentials;
use crate::router::wire::Purpose;

#[derive(Args)]
pub struct Certificate {
    /// Use TLS, with this file from iqr certificates [default: $IQR_CERTIFICATE]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    certificate: Option<PathBuf>,
}

#[derive(Args)]
pub struct RemoteHost {
    /// Use the queue through the router on this host
    #[arg(long, value_name = "HOST[:PORT]", conflicts_with = "hub", value_parser = node)]
    pub node: Option<Node>,
    #[command(flatten)]
    pub certificate: Certificate,
}

pub fn node(text: &str) -> Result<Node, String> {
    // DECnet's way to write a node.
    Node::parse(
        text.strip_suffix("::")
            .filter(|it| !it.contains(':'))
            .unwrap_or(text),
        USUAL_PORT,
    )
}

impl Certificate {
    pub fn load(&self) -> Outcome<Option<Arc<Credentials>>> {
        let from_environment = || logical::translate(b"IQR$CERTIFICATE").map(PathBuf::from);
        let files = self
            .certificate
            .clone()
            .or_else(from_environment)
            .map(TlsFiles::all_in);
        let loaded = files.as_ref().map(Credentials::load).transpose();
        let loaded = loaded.map_err(|cause| Failure::new(Status::Failed, cause))?;
        Ok(loaded.map(Arc::new))
    }
}

impl RemoteHost {
    /// `None` for a queue on this host.
    pub fn connect(&self, purpose: Purpose, queue: &str) -> Outcome<Option<Client>> {
        let Some(node) = &self.node else {
            return match self.certificate.certificate {
                Some(_) => Err(Failure::usage("/CERTIFICATE needs /NODE")),
                None => Ok(None),
            };
        };
        let queue = iqr::vms::name::queue(queue)?;
        if queue.contains(' ') {
            return Err(Failure::usage(
                "a router has no queue with a blank in its name",
            ));
        }
        Client::connect(node, self.certificate.load()?, purpose, queue).map(Some)
    }
}
