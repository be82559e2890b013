//! Reads a TCP router's file.

mod outgoing;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use iqr::dmq::{GroupId, MAX_BUS, MAX_GROUP};

use super::{
    Config, Entrance, LEAST_USUAL_CONNECTIONS, Peers, Remarks, TlsFiles, USUAL_HEARTBEAT,
    USUAL_PORT, values,
};
use crate::ini::{self, Block, Section, Setting};
use crate::router::wire::MAX_NODE_BYTES;
use crate::text_file::Remark;

const SECTIONS: [Section; 3] = [
    Section {
        name: "GLOBAL",
        heads: &[],
        keys: &[
            "Hub",
            "Port",
            "BufferSize",
            "Node",
            "Listen",
            "Heartbeat",
            "MaxConnections",
            "Allow",
            "Certificate",
            "Key",
            "Authority",
            "StatusPeers",
            "Bus",
            "QueueManager",
            "ChannelPeers",
        ],
    },
    Section {
        name: "INCOMING",
        heads: &["QueueName", "Group"],
        keys: &["Hub", "DeadLetterQueue", "Peers"],
    },
    Section {
        name: "OUTGOING",
        heads: &["QueueName", "Group"],
        keys: &[
            "Hub",
            "RemoteNode",
            "RemotePort",
            "RemoteQName",
            "RetryTimer",
            "MinCon",
            "Tls",
            "Peers",
        ],
    },
];

/// Each route to a queue takes one, and one address may have half of all.
const USUAL_CONNECTIONS_PER_QUEUE: usize = 4;

/// What the file need not say.
pub struct Surroundings<'a> {
    /// Where its relative paths start.
    pub folder: &'a Path,
    pub hub: Option<String>,
    pub bus: Option<u16>,
}

struct Reader {
    hub: Option<String>,
    bus: Option<u16>,
    remarks: Remarks,
}

/// The result counts only if no remark refuses its line.
pub fn read(text: &str, surroundings: Surroundings<'_>) -> (Config, Vec<Remark>) {
    let mut remarks = Remarks::default();
    let [global, incoming, outgoing] = ini::split(text, &SECTIONS, &mut remarks);
    let global = &global[0];
    let hub = global.get("Hub", &mut remarks, values::hub);
    let bus = global.get("Bus", &mut remarks, |bus| values::number(bus, 0..=MAX_BUS));
    let mut config = read_global(global, surroundings.folder, &mut remarks);
    let mut reader = Reader {
        hub: hub.or(surroundings.hub),
        bus: bus.or(surroundings.bus),
        remarks,
    };
    config.incoming = reader.entrances(incoming.iter());
    reader.read_outgoing(&outgoing, &mut config);
    if config.max_connections == 0 {
        let queues = config.incoming.len() + config.polled.len();
        config.max_connections = LEAST_USUAL_CONNECTIONS.max(USUAL_CONNECTIONS_PER_QUEUE * queues);
    }
    if config.tls.is_none() {
        let entries = incoming.iter().chain(&outgoing);
        let lines = entries.flat_map(|block| block.all("Peers"));
        for setting in lines.chain(global.all("ChannelPeers")) {
            point_out_barred_peers(setting, &config, &mut reader.remarks);
        }
    }
    if incoming.is_empty() && outgoing.is_empty() && config.queue_manager.is_none() {
        let cause = "the file lists no queue under [INCOMING] or [OUTGOING]";
        let is_news = reader.remarks.is_empty();
        reader.remarks.add(1, is_news && global.0.is_empty(), cause);
    }
    (config, reader.remarks.by_line())
}

fn read_global(global: &Block<'_>, folder: &Path, remarks: &mut Remarks) -> Config {
    // The manual has it for MAQ systems alone.
    global.get("BufferSize", remarks, |size| {
        let size = size.parse::<u32>();
        size.map_err(|_| "it is not a number".into())
    });
    let mut allow = Vec::new();
    for setting in global.all("Allow") {
        let networks = values::items(setting.value).map(values::network);
        let networks: Result<Vec<_>, _> = networks.collect();
        allow.extend(remarks.check(setting.line, networks).unwrap_or_default());
    }
    let path = |name: &str| match name {
        "" => Err("no file is named".to_owned()),
        name => Ok::<PathBuf, _>(folder.join(name)),
    };
    let [certificate, key, authority] =
        ["Certificate", "Key", "Authority"].map(|key| global.get(key, remarks, path));
    if !global.has("Certificate") {
        global.refuse_any("Key", remarks, "needs a Certificate line");
        global.refuse_any("Authority", remarks, "needs a Certificate line");
    }
    if !global.has("QueueManager") {
        global.refuse_any("ChannelPeers", remarks, "needs a QueueManager line");
    }
    let heartbeat = global.get("Heartbeat", remarks, |time| values::time(time, 1.0));
    let limit = global.get("MaxConnections", remarks, values::connections);
    Config {
        node: global.get("Node", remarks, node_name),
        listen: global.get("Listen", remarks, values::address),
        port: global
            .get("Port", remarks, values::port)
            .unwrap_or(USUAL_PORT),
        heartbeat: heartbeat.unwrap_or(USUAL_HEARTBEAT),
        max_connections: limit.unwrap_or(0),
        allow,
        tls: certificate.map(|certificate| TlsFiles {
            certificate,
            key,
            authority,
        }),
        status_peers: peers(global, "StatusPeers", remarks),
        incoming: Vec::new(),
        polled: Vec::new(),
        routes: Vec::new(),
        service: None,
        has_file: true,
        queue_manager: global.get("QueueManager", remarks, values::queue_manager),
        channel_peers: peers(global, "ChannelPeers", remarks),
    }
}

fn node_name(text: &str) -> Result<String, String> {
    match values::host(text)? {
        name if name.len() <= MAX_NODE_BYTES => Ok(name.to_ascii_uppercase()),
        _ => Err(format!("it is longer than {MAX_NODE_BYTES} characters")),
    }
}

fn peers(block: &Block<'_>, key: &'static str, remarks: &mut Remarks) -> Peers {
    let mut peers = Peers::default();
    for setting in block.all(key) {
        remarks.check(setting.line, values::add_peers(&mut peers, setting.value));
    }
    peers
}

/// `Peers` narrows who may connect, and lets nobody in.
fn point_out_barred_peers(setting: &Setting<'_>, config: &Config, remarks: &mut Remarks) {
    let mut peers = Peers::default();
    let _ = values::add_peers(&mut peers, setting.value);
    let is_far = |network: &&ipnet::IpNet| config.allow.is_empty() && !network.addr().is_loopback();
    let barred = peers
        .networks
        .iter()
        .find(is_far)
        .map(|network| format!("{network}, which needs an Allow line too"));
    let named = peers
        .names
        .first()
        .map(|name| format!("{name}, since a name needs a Certificate line"));
    if let Some(cause) = named.or(barred) {
        remarks.add(setting.line, false, format!("peer {cause}"));
    }
}

impl Reader {
    /// The hub and the queue of a block that starts with `QueueName`.
    fn queue(&mut self, block: &Block<'_>) -> Option<(String, String)> {
        let queue = block.get("QueueName", &mut self.remarks, values::queue);
        let hub = block.get("Hub", &mut self.remarks, values::hub);
        let hub = hub.or_else(|| self.hub.clone());
        if hub.is_none() {
            let cause = "no hub is named; put Hub=NAME under [GLOBAL], or set IQRHUB";
            self.remarks.refuse(block.head().line, cause);
        }
        hub.zip(queue)
    }

    /// The same for `Group`.
    fn group(&mut self, block: &Block<'_>) -> Option<GroupId> {
        for key in ["Hub", "DeadLetterQueue", "RemoteQName"] {
            block.refuse_any(key, &mut self.remarks, "does not go with Group");
        }
        let number = |group: &str| values::number(group, 1..=MAX_GROUP);
        let group = block.get("Group", &mut self.remarks, number)?;
        let cause = "no bus is named; put Bus=NUMBER under [GLOBAL], or set DMQ_BUS_ID";
        let bus = self.bus.ok_or_else(|| cause.into());
        let bus = self.remarks.check(block.head().line, bus)?;
        Some(GroupId { bus, group })
    }

    fn entrance(&mut self, block: &Block<'_>) -> Option<Entrance> {
        let peers = peers(block, "Peers", &mut self.remarks);
        let (group, (hub, queue)) = match block.head().key {
            "Group" => {
                let id = self.group(block)?;
                (Some(id), (id.hub_name(), id.hub_name()))
            }
            _ => (None, self.queue(block)?),
        };
        let dead_letters = block.get("DeadLetterQueue", &mut self.remarks, |name| {
            let name = values::queue(name)?;
            (name != queue)
                .then_some(name)
                .ok_or("a queue cannot take its own dead letters".into())
        });
        Some(Entrance {
            queue,
            hub,
            group,
            dead_letters,
            peers,
        })
    }

    fn entrances<'a>(&mut self, blocks: impl Iterator<Item = &'a Block<'a>>) -> Vec<Entrance> {
        let mut entrances = Vec::<Entrance>::new();
        let mut places = HashMap::new();
        for block in blocks {
            let Some(entrance) = self.entrance(block) else {
                continue;
            };
            let here = (entrances.len(), block.head().line);
            match *places.entry(entrance.queue.clone()).or_insert(here) {
                first if first == here => entrances.push(entrance),
                (first, line) => {
                    let cause = format!("{} is on line {line} already", entrance.queue);
                    let differs = entrances[first] != entrance;
                    self.remarks.add(here.1, differs, cause);
                }
            }
        }
        entrances
    }
}
