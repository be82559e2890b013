//! What a channel's definition means to the router. An error is the cause that it cannot run.

use std::time::Duration;

use iqr::hub::MAX_BODY_BYTES;
use iqr::mq::{CHANNEL_INITIATION_QUEUE, Family, Gateway, Kind, Manager, Object, State, Switch};

use crate::router::config::{Channel, Destination, Node, Route, values};
use crate::router::outgoing;
use crate::text_file::shown;

pub const USUAL_PORT: u16 = 1414;

/// On which a receiver takes messages.
pub struct Terms {
    pub needs_tls: bool,
    pub max_body_bytes: usize,
    /// With a failure that may pass.
    pub patience: Duration,
    pub uses_dead_letters: bool,
}

pub fn is_sender(channel: &Object) -> bool {
    matches!(channel.kind, Kind::Sender | Kind::Server)
}

pub fn is_receiver(channel: &Object) -> bool {
    matches!(channel.kind, Kind::Receiver | Kind::Requester)
}

fn cause(error: iqr::Error) -> String {
    error.to_string()
}

pub fn find(manager: &Manager, name: &str) -> Result<Object, String> {
    let found = manager.find(Family::Channel, name).map_err(cause)?;
    found.ok_or_else(|| format!("queue manager {} has no channel {name}", manager.name()))
}

/// `host`, `host(port)`, or several with commas between.
pub fn addresses(list: &str) -> Result<Vec<Node>, String> {
    let address = |item: &str| {
        let parts = item
            .trim()
            .strip_suffix(')')
            .and_then(|it| it.split_once('('));
        let port = parts.map_or(Ok(USUAL_PORT), |(_, port)| values::port(port.trim()))?;
        let host = values::host(parts.map_or(item, |(host, _)| host).trim())?;
        Ok(Node { host, port })
    };
    let nodes: Result<_, String> = list.split(',').map(address).collect();
    nodes.map_err(|cause| match list.trim() {
        "" => "it has no CONNAME".into(),
        list => format!("CONNAME '{}' is not host(port): {cause}", shown(list)),
    })
}

fn max_body_bytes(manager: &Manager, channel: &Object) -> Result<usize, String> {
    let limit = match channel.number("MAXMSGL") {
        0 => manager.own().map_err(cause)?.number("MAXMSGL"),
        limit => limit,
    };
    Ok(MAX_BODY_BYTES.min(limit as usize + Gateway::HEADER_BYTES))
}

fn needs_tls(channel: &Object) -> bool {
    !channel.is("SSLCIPH", "")
}

pub fn destination(sender: &Object, has_certificate: bool) -> Result<Destination, String> {
    if needs_tls(sender) && !has_certificate {
        return Err("SSLCIPH asks for TLS, and the router has no certificate".into());
    }
    Ok(Destination {
        nodes: addresses(sender.text("CONNAME"))?,
        queue: sender.name.clone(),
        retry: Duration::from_secs(sender.number("SHORTTMR").max(1) as u64),
        tls: needs_tls(sender),
    })
}

pub fn transmission_queue(manager: &Manager, sender: &Object) -> Result<Object, String> {
    let name = sender.text("XMITQ");
    match manager.find(Family::Queue, name).map_err(cause)? {
        Some(queue) if queue.is_transmission_queue() => Ok(queue),
        Some(_) => Err(format!("{name} is not a local queue with USAGE(XMITQ)")),
        None if name.is_empty() => Err("it has no XMITQ".into()),
        None => Err(format!("its XMITQ {name} is not defined")),
    }
}

pub fn route(manager: &Manager, sender: &Object, has_certificate: bool) -> Result<Route, String> {
    check_running(manager)?;
    let queue = transmission_queue(manager, sender)?;
    if queue.is("GET", "DISABLED") {
        return Err(format!("{} has GET(DISABLED)", queue.name));
    }
    Ok(Route {
        channel: Some(Channel {
            name: sender.name.clone(),
            partner: outgoing::partner(manager.hub(), &queue.name, &sender.name).map_err(cause)?,
            max_body_bytes: max_body_bytes(manager, sender)?,
            uses_dead_letters: sender.is("USEDLQ", "YES"),
        }),
        destinations: vec![destination(sender, has_certificate)?],
        hub: manager.name().into(),
        queue: queue.name,
        groups: None,
        min_connected: 1,
    })
}

fn is_triggered(manager: &Manager, sender: &Object) -> iqr::Result<bool> {
    let queue = manager.find(Family::Queue, sender.text("XMITQ"))?;
    Ok(queue.is_some_and(|queue| {
        queue.is("TRIGGER", "TRIGGER")
            && !queue.is("TRIGTYPE", "NONE")
            && queue.is("INITQ", CHANNEL_INITIATION_QUEUE)
            && ["", &sender.name].contains(&queue.text("TRIGDATA").trim())
    }))
}

/// Whether it is a sender that should run.
pub fn is_due(manager: &Manager, channel: &Object) -> iqr::Result<bool> {
    Ok(is_sender(channel)
        && match manager.switch(&channel.name)? {
            Switch::Untouched => is_triggered(manager, channel)?,
            switch => switch == Switch::Started,
        })
}

fn check_running(manager: &Manager) -> Result<(), String> {
    match manager.state().map_err(cause)? {
        State::Running => Ok(()),
        _ => Err(format!("queue manager {} has been ended", manager.name())),
    }
}

pub fn terms(manager: &Manager, name: &str) -> Result<Terms, String> {
    check_running(manager)?;
    let (receiver, at) = (find(manager, name)?, manager.name());
    if !is_receiver(&receiver) {
        return Err(format!("channel {name} of {at} is not a receiver"));
    }
    if manager.switch(name).map_err(cause)? == Switch::Stopped {
        return Err(format!("channel {name} is stopped at {at}"));
    }
    let [tries, interval] = ["MRRTY", "MRTMR"].map(|keyword| receiver.number(keyword) as u64);
    Ok(Terms {
        needs_tls: needs_tls(&receiver),
        max_body_bytes: max_body_bytes(manager, &receiver)?,
        patience: Duration::from_millis(tries * interval),
        uses_dead_letters: receiver.is("USEDLQ", "YES"),
    })
}
