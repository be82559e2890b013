//! `runmqlsr`: a router with no file, for the channels of one queue manager.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::{Parser, ValueHint};
use ipnet::IpNet;
use iqr::hub::Location;
use iqr::mq::Manager;

use crate::failure::{Failure, Outcome, Status};
use crate::router::channels::control;
use crate::router::channels::definition::USUAL_PORT;
use crate::router::config::{
    Config, LEAST_USUAL_CONNECTIONS, Peers, TlsFiles, USUAL_HEARTBEAT, values,
};
use crate::router::server::{self, Settings};

/// Run a queue manager's channels, both senders and receivers. SIGTERM stops
#[derive(Parser)]
#[command(name = "runmqlsr")]
pub struct Runmqlsr {
    /// The queue manager [default: the default one]
    #[arg(short = 'm', value_name = "NAME", value_parser = values::queue_manager)]
    manager: Option<String>,
    /// The transport, which can only be TCP
    #[arg(short = 't', value_name = "tcp", value_parser = ["tcp"], ignore_case = true)]
    _transport: Option<String>,
    /// The port to listen on
    #[arg(short = 'p', default_value_t = USUAL_PORT, value_parser = values::port)]
    port: u16,
    /// The one address to listen on [default: all]
    #[arg(short = 'i', value_name = "ADDRESS", value_parser = values::address)]
    listen: Option<IpAddr>,
    /// Accepted and ignored
    #[arg(short = 'b', value_name = "BACKLOG")]
    _backlog: Option<u32>,
    /// The most connections to its receivers, of which one address may have half
    #[arg(long, value_name = "N", default_value_t = LEAST_USUAL_CONNECTIONS, value_parser = values::connections)]
    max_connections: usize,
    /// Addresses and networks that may connect without a certificate [default: this host only]
    #[arg(long, value_name = "NETWORKS", value_delimiter = ',', value_parser = values::network)]
    allow: Vec<IpNet>,
    /// This host's file from iqr certificates, for channels with SSLCIPH. SIGHUP reads it again
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    certificate: Option<PathBuf>,
}

/// It lets go of the hub again, which the router attaches for itself.
fn check_unserved(location: &Location, name: &str) -> Outcome {
    let manager = Manager::attach(location, name)?;
    if control::is_served(manager.hub())? {
        let cause = format!("another router serves the channels of {name}");
        return Err(Failure::new(Status::FullOrInUse, cause));
    }
    Ok(())
}

pub fn run(command: &Runmqlsr) -> Outcome {
    let location = Location::from_env()?;
    let name = match &command.manager {
        Some(name) => name.clone(),
        None => Manager::default_name(&location)?,
    };
    check_unserved(&location, &name)?;
    let config = Config {
        node: None,
        listen: command.listen,
        port: command.port,
        heartbeat: USUAL_HEARTBEAT,
        max_connections: command.max_connections,
        allow: command.allow.clone(),
        tls: command.certificate.clone().map(|certificate| TlsFiles {
            certificate,
            key: None,
            authority: None,
        }),
        status_peers: Peers::default(),
        incoming: Vec::new(),
        polled: Vec::new(),
        routes: Vec::new(),
        queue_manager: Some(name),
        channel_peers: Peers::default(),
    };
    server::run("RUNMQLSR", || Settings::new(config.clone()))
}
