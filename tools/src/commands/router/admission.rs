//! The options of a router that has no file.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use ipnet::IpNet;

use crate::router::config::{
    Config, LEAST_USUAL_CONNECTIONS, Peers, TlsFiles, USUAL_HEARTBEAT, values,
};

#[derive(Args)]
pub struct Admission {
    /// Addresses and networks that may connect without a certificate [default: this host only]
    #[arg(long, value_name = "NETWORKS", value_delimiter = ',', value_parser = values::network)]
    allow: Vec<IpNet>,
    /// This host's file from iqr certificates, for TLS. SIGHUP reads it again
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    certificate: Option<PathBuf>,
    /// The most connections from others, of which one address may have half
    #[arg(long, value_name = "N", default_value_t = LEAST_USUAL_CONNECTIONS, value_parser = values::connections)]
    max_connections: usize,
}

impl Admission {
    /// With nothing to serve yet.
    pub fn config(&self, listen: Option<IpAddr>, port: u16) -> Config {
        Config {
            node: None,
            listen,
            port,
            heartbeat: USUAL_HEARTBEAT,
            max_connections: self.max_connections,
            allow: self.allow.clone(),
            tls: self.certificate.clone().map(TlsFiles::all_in),
            status_peers: Peers::default(),
            incoming: Vec::new(),
            polled: Vec::new(),
            routes: Vec::new(),
            queue_manager: None,
            channel_peers: Peers::default(),
            service: None,
            has_file: false,
        }
    }
}
