//! What a router's file says.

pub mod decnet;
pub mod ini;
mod values;

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;
use iqr::dmq::GroupId;

use crate::text_file::Remarks;

pub const USUAL_PORT: u16 = 3000;
pub const USUAL_HEARTBEAT: Duration = Duration::from_secs(5);
const USUAL_RETRY: Duration = Duration::from_secs(60);
const MAX_NODES: usize = 4;
const MAX_DESTINATIONS: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    pub node: Option<String>,
    /// `None` for every address.
    pub listen: Option<IpAddr>,
    pub port: u16,
    pub heartbeat: Duration,
    pub max_connections: usize,
    /// Who may connect without a certificate, besides this host.
    pub allow: Vec<IpNet>,
    pub tls: Option<TlsFiles>,
    pub status_peers: Peers,
    pub incoming: Vec<Entrance>,
    pub polled: Vec<Entrance>,
    pub routes: Vec<Route>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    /// These two are in the certificate's file unless they are given.
    pub key: Option<PathBuf>,
    pub authority: Option<PathBuf>,
}

/// Who may use something. Empty for all who may connect.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Peers {
    pub networks: Vec<IpNet>,
    /// In certificates; lower case.
    pub names: Vec<String>,
}

/// A queue or a MessageQ group that peers may reach.
#[derive(Debug, Clone, PartialEq)]
pub struct Entrance {
    /// For a group, the name of its hub.
    pub queue: String,
    pub hub: String,
    pub group: Option<GroupId>,
    pub dead_letters: Option<String>,
    pub peers: Peers,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Route {
    pub hub: String,
    pub queue: String,
    /// The MessageQ group that sends, and the number of the far one.
    pub groups: Option<(GroupId, u16)>,
    pub destinations: Vec<Destination>,
    pub min_connected: usize,
}

/// It gets every message of its route, at one of its nodes.
#[derive(Debug, Clone, PartialEq)]
pub struct Destination {
    /// The primary first.
    pub nodes: Vec<Node>,
    pub queue: String,
    pub retry: Duration,
    pub tls: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Node {
    /// Lower case.
    pub host: String,
    pub port: u16,
}

impl Route {
    /// For people.
    pub fn name(&self) -> String {
        match self.groups {
            Some((home, far)) => format!("GROUP_{}_TO_{far}", home.group),
            None => self.queue.clone(),
        }
    }
}

impl Node {
    pub fn parse(text: &str, usual_port: u16) -> Result<Self, String> {
        let (host, port) = values::host_and_port(text)?;
        let port = port.unwrap_or(usual_port);
        Ok(Self { host, port })
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
}
