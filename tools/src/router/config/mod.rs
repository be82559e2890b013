//! What a router's file says.

pub mod decnet;
pub mod ini;
pub mod values;

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;
use iqr::dmq::GroupId;
use iqr::hub::Location;
use iqr::recio::History;
pub use iqr::wire::{channel_of, channel_title};

use crate::text_file::Remarks;

pub const USUAL_PORT: u16 = 3000;
pub const USUAL_HEARTBEAT: Duration = Duration::from_secs(5);
pub const LEAST_USUAL_CONNECTIONS: usize = 512;
const USUAL_RETRY: Duration = Duration::from_secs(60);
/// In the queue server's root.
pub const SERVICE_HUB: &str = "CMLQUEUE";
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
    /// Whose MQ channels to run. They are defined in its hub.
    pub queue_manager: Option<String>,
    pub channel_peers: Peers,
    pub service: Option<Service>,
    /// False if the settings are a command's options.
    pub has_file: bool,
}

/// What makes a router the queue server.
#[derive(Debug, Clone, PartialEq)]
pub struct Service {
    pub location: Location,
    pub buffer_bytes: usize,
    pub max_queues: usize,
    pub history: History,
    pub is_verbose: bool,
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
    pub channel: Option<Channel>,
    pub destinations: Vec<Destination>,
    pub min_connected: usize,
}

/// The sending end of an MQ channel. It has one destination, whose nodes are all addresses of one
/// queue manager, and so no backups.
#[derive(Debug, Clone, PartialEq)]
pub struct Channel {
    pub name: String,
    /// The queue manager that answered last. Positions and doubts go by that, and not by its address.
    pub partner: String,
    pub max_body_bytes: usize,
    pub uses_dead_letters: bool,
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

impl Config {
    /// What it calls itself to its peers.
    pub fn title(&self) -> &'static str {
        match self.service {
            Some(_) => "the server",
            None => "the router",
        }
    }

    /// What the operator is to do, of the two ways to give a setting.
    pub fn advice(&self, line: impl fmt::Display, option: impl fmt::Display) -> String {
        match self.has_file {
            true => format!("add {line} under [GLOBAL]"),
            false => format!("start with {option}"),
        }
    }
}

impl TlsFiles {
    /// As `iqr certificates` makes it, with the key and the authority's certificate inside.
    pub fn all_in(certificate: PathBuf) -> Self {
        Self {
            certificate,
            key: None,
            authority: None,
        }
    }
}

impl Route {
    /// For people.
    pub fn name(&self) -> String {
        match (self.groups, &self.channel) {
            (Some((home, far)), _) => format!("GROUP_{}_TO_{far}", home.group),
            (_, Some(channel)) => channel_title(&channel.name),
            _ => self.queue.clone(),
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
