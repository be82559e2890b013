//! What a bridge's file says.

use std::path::PathBuf;
use std::time::Duration;

pub struct Plan {
    pub hub: String,
    pub node: String,
    pub access: Access,
    /// `None` for the one that the bridge makes.
    pub dead_letters: Option<String>,
    pub entries: Vec<Entry>,
}

/// How to reach the servers.
pub struct Access {
    /// Each is `host:port`.
    pub servers: Vec<String>,
    pub domain: Option<String>,
    pub timeout: Duration,
    pub needs_tls: bool,
    pub authority: Option<PathBuf>,
    /// The certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    pub secret: Option<Secret>,
}

/// These hold the contents of their files.
pub enum Secret {
    Credentials(String),
    Seed(String),
    Password { user: String, password: String },
    Token(String),
}

pub enum Entry {
    Outgoing(Outgoing),
    Incoming(Incoming),
    /// Both at once, through a work queue that all its hosts share.
    ClusterQueue(Incoming),
    MqCluster(MqCluster),
}

pub struct Outgoing {
    pub queue: String,
    pub stream: StreamPlan,
    pub is_in_order: bool,
}

#[derive(Clone)]
pub struct Incoming {
    pub queue: String,
    pub stream: StreamPlan,
    pub consumer: ConsumerPlan,
    pub share: Option<Share>,
}

#[derive(Clone)]
pub struct MqCluster {
    pub name: String,
    pub making: Making,
    pub ack_wait: Duration,
}

#[derive(Clone)]
pub struct StreamPlan {
    pub subject: String,
    pub name: String,
    /// Otherwise any stream that has the subject will do.
    pub is_named: bool,
    pub making: Making,
}

/// For a stream that is not there yet. Zero is no limit, or the server's default.
#[derive(Clone, Default)]
pub struct Making {
    /// As JetStream spells it.
    pub retention: &'static str,
    pub replicas: Option<u16>,
    pub max_age: Duration,
    pub max_bytes: u64,
    pub duplicate_window: Duration,
    /// Only the last message of each subject counts.
    pub is_directory: bool,
}

#[derive(Clone)]
pub struct ConsumerPlan {
    pub name: String,
    /// Otherwise it has this host's name, which may change.
    pub is_named: bool,
    pub filter: String,
    pub ack_wait: Duration,
}

/// How much of a shared consumer's work this host takes.
#[derive(Clone, Copy)]
pub struct Share {
    pub prefetch: usize,
    pub needs_reader: bool,
}

pub const LIMITS: &str = "limits";
pub const INTEREST: &str = "interest";
pub const WORK_QUEUE: &str = "workqueue";
