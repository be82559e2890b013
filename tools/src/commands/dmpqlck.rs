//! `DMPQLCK`: shows who is connected to a queue.

use clap::Parser;
use iqr::hub::{ConnectionInfo, QueueInfo, Role};
use iqr::wire::host_name;
use serde_json::Value;

use super::dmpque::reader_name;
use super::{hub_name, look_at};
use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::report::{self, Style};

/// Show the programs that are connected to a queue
#[derive(Parser)]
#[command(name = "dmpqlck")]
pub struct Dmpqlck {
    /// Every queue that has a connection; NAME is then the hub
    #[arg(long)]
    all: bool,
    /// With a value, the queue's hub [default: $IQRHUB]. Alone, those who are connected to any queue of the hub NAME
    #[arg(long, value_name = "HUB", require_equals = true)]
    hub: Option<Option<String>>,
    /// Only the numbers, and the readers' names
    #[arg(long)]
    total: bool,
    #[command(flatten)]
    style: Style,
    /// The queue; or with --all or --hub, the hub [default: $IQRHUB]
    name: Option<String>,
}

pub fn run(dmpqlck: Dmpqlck) -> Outcome {
    let (name, is_of_hub) = (dmpqlck.name.as_deref(), dmpqlck.hub == Some(None));
    let (hub, queue) = match (dmpqlck.hub.as_ref().and_then(Option::as_deref), name) {
        (Some(_), Some(_)) if dmpqlck.all => return Err(Failure::usage("two hubs were given")),
        (hub, _) if dmpqlck.all || is_of_hub => (hub.or(name), None),
        (None, None) => return Err(Failure::usage("give a queue, /ALL or /HUB")),
        (hub, queue) => (hub, queue),
    };
    let view = look_at(&hub_name(hub)?)?;
    let queues = match queue {
        Some(queue) => vec![super::queue_of(&view, queue)?],
        None => Vec::from_iter(
            view.queues
                .iter()
                .filter(|it| !it.info.connections.is_empty()),
        ),
    };
    let infos = || queues.iter().map(|queue| &queue.info);
    let title = format!("hub {}", view.hub.name);
    let of_hub = || Vec::from_iter(infos().flat_map(|it| it.connections.iter().cloned()));
    dmpqlck.style.print(
        || {
            Value::from_iter(
                queues
                    .iter()
                    .map(|it| report::queue(&it.info, it.oldest.as_ref())),
            )
        },
        || match (dmpqlck.total, is_of_hub && !dmpqlck.all) {
            (true, true) => totals_of(&of_hub()),
            (true, false) => table_of_totals(infos()),
            (false, whole) if whole || queues.is_empty() => connections(&title, of_hub()),
            (false, _) => {
                let screen = |it: &QueueInfo| {
                    connections(
                        &format!("queue {}", escape::field(&it.name)),
                        it.connections.clone(),
                    )
                };
                Vec::from_iter(infos().map(screen)).join("\n")
            }
        },
    )
}

/// The manual shows each id in hexadecimal twice; the second is decimal here, for `ps` and `kill`.
fn connections(title: &str, mut connections: Vec<ConnectionInfo>) -> String {
    connections.sort_by_key(|it| (it.role == Role::Writer, it.process_id));
    let mut text = format!(
        "{} Connections on {title}\nTYPE    PID       PROCESS                   NODE\n",
        connections.len()
    );
    let node = host_name();
    for connection in &connections {
        let kind = if connection.role == Role::Writer {
            "WRITER"
        } else {
            "READER"
        };
        let id = connection.process_id;
        let name = escape::field(&connection.process_name);
        text += &format!("{kind}  {id:08X}  {id:<8} {name:<16} {node}\n");
    }
    text + &totals_of(&connections)
}

fn totals_of(connections: &[ConnectionInfo]) -> String {
    let writers = connections
        .iter()
        .filter(|it| it.role == Role::Writer)
        .count();
    let readers = connections.len() - writers;
    format!("{writers} Total Writers\n{readers} Total Readers\n")
}

fn table_of_totals<'q>(queues: impl Iterator<Item = &'q QueueInfo>) -> String {
    let mut text = String::from("QUEUE NAME       RdTot WtTot Primary Reader   Secondary Reader\n");
    for queue in queues {
        let line = format!(
            "{:<16} {:>5} {:>5} {:<16} {}",
            escape::field(&queue.name),
            queue.readers().count(),
            queue.writers().count(),
            reader_name(queue, 0),
            reader_name(queue, 1),
        );
        text += &format!("{}\n", line.trim_end());
    }
    text
}
