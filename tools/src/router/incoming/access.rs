//! Who may do what.

use std::net::IpAddr;

use crate::router::config::{Config, Entrance, Peers, Service};
use crate::router::wire::{Code, Open, Purpose, Refusal};

#[derive(Debug, Clone)]
pub struct Peer {
    pub address: IpAddr,
    pub is_this_host: bool,
    /// Those in its certificate, if it has shown one.
    pub names: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Grant {
    Write(Entrance),
    Read(Entrance),
    Status,
    /// To the receivers of this queue manager, whose definitions have the last word.
    Channels(String),
    /// To any queue of the queue server.
    Service(Service),
}

pub struct Denial {
    pub refusal: Refusal,
    /// For our own log.
    pub advice: String,
}

impl Peer {
    /// As a `Peers` line would have it.
    pub fn name(&self) -> String {
        let certified = self.names.as_ref().and_then(|names| names.first().cloned());
        certified.unwrap_or_else(|| self.address.to_string())
    }

    fn is_among(&self, peers: &Peers) -> bool {
        let mut names = self.names.iter().flatten();
        *peers == Peers::default()
            || peers
                .networks
                .iter()
                .any(|network| network.contains(&self.address))
            || names.any(|name| peers.names.contains(name))
    }
}

fn deny<T>(code: Code, text: String, advice: String) -> Result<T, Denial> {
    let refusal = Refusal::new(code, text);
    Err(Denial { refusal, advice })
}

pub fn grant(config: &Config, peer: &Peer, open: &Open) -> Result<Grant, Denial> {
    let (address, name) = (peer.address, peer.name());
    let is_listed = config
        .allow
        .iter()
        .any(|network| network.contains(&address));
    if !(peer.is_this_host || peer.names.is_some() || is_listed) {
        let list = if config.has_file {
            "an Allow line"
        } else {
            "the server's --allow"
        };
        let advice = config.advice(
            format_args!("the line Allow={address}"),
            format_args!("--allow={address}"),
        );
        return deny(
            Code::NotAllowed,
            format!("{address} has no certificate, and is not in {list}"),
            format!("to let it in, {advice}, or use certificates"),
        );
    }
    if peer.names.as_ref().is_some_and(Vec::is_empty) {
        return deny(
            Code::NotAllowed,
            format!("the certificate of {address} names no host"),
            "it needs a DNS name that is no wildcard".into(),
        );
    }
    let entrance = |entrances: &[Entrance], section: &str, how: &str| {
        let queue = &open.queue;
        let line = match iqr::dmq::GroupId::of_hub(queue) {
            Some(id) => format!("Group={} with Bus={}", id.group, id.bus),
            None => format!("QueueName={queue}"),
        };
        match entrances.iter().find(|entrance| entrance.queue == *queue) {
            Some(entrance) if peer.is_among(&entrance.peers) => Ok(entrance.clone()),
            Some(_) => deny(
                Code::NotAllowed,
                format!("{name} is not among the peers of {queue}"),
                format!("to let it in, add the line Peers={name} after {line}"),
            ),
            None => deny(
                Code::NoQueue,
                format!("{queue} is not listed as {how}"),
                format!("to open it, add the line {line} under [{section}]"),
            ),
        }
    };
    match open.purpose {
        Purpose::Enqueue | Purpose::Dequeue | Purpose::Station => match &config.service {
            Some(service) => Ok(Grant::Service(service.clone())),
            None => deny(
                Code::Failed,
                "this is a router, and not a queue server".into(),
                "the client needs the port of cmlqueued".into(),
            ),
        },
        _ if config.service.is_some() && open.purpose != Purpose::Status => deny(
            Code::NoQueue,
            "this is a queue server, and not a router".into(),
            "the peer needs the port of tcpiqr or runmqlsr".into(),
        ),
        Purpose::Write => entrance(&config.incoming, "INCOMING", "incoming").map(Grant::Write),
        Purpose::Read => entrance(&config.polled, "OUTGOING", "polled").map(Grant::Read),
        Purpose::Channel | Purpose::Ping => match &config.queue_manager {
            Some(manager) if peer.is_among(&config.channel_peers) => {
                Ok(Grant::Channels(manager.clone()))
            }
            Some(_) => deny(
                Code::NotAllowed,
                format!("{name} is not among the peers of this router's channels"),
                format!("to let it in, add the line ChannelPeers={name} under [GLOBAL]"),
            ),
            None => deny(
                Code::NoQueue,
                "this router serves no queue manager".into(),
                "to run channels, add the line QueueManager=NAME under [GLOBAL]".into(),
            ),
        },
        Purpose::Status if peer.is_this_host || peer.is_among(&config.status_peers) => {
            Ok(Grant::Status)
        }
        Purpose::Status => deny(
            Code::NotAllowed,
            format!("{name} may not see the status"),
            format!("to let it, add the line StatusPeers={name} under [GLOBAL]"),
        ),
    }
}
