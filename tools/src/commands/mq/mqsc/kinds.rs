//! MQSC's words for the types of object.

use iqr::mq::{Family, Kind};

use super::command::{Command, Parameter};
use super::fault::{Answer, Fault};

/// What `TYPE` or `CHLTYPE` shows.
pub fn word(kind: Kind) -> &'static str {
    match kind {
        Kind::QueueManager => "QMGR",
        Kind::Local => "QLOCAL",
        Kind::Alias => "QALIAS",
        Kind::Model => "QMODEL",
        Kind::Remote => "QREMOTE",
        Kind::Process => "PROCESS",
        Kind::Listener => "LISTENER",
        Kind::Sender => "SDR",
        Kind::Server => "SVR",
        Kind::Receiver => "RCVR",
        Kind::Requester => "RQSTR",
        Kind::ServerConnection => "SVRCONN",
        Kind::ClientConnection => "CLNTCONN",
        Kind::ClusterSender => "CLUSSDR",
        Kind::ClusterReceiver => "CLUSRCVR",
    }
}

pub fn of(family: Family) -> impl Iterator<Item = Kind> {
    Kind::ALL
        .into_iter()
        .filter(move |it| it.family() == family)
}

/// The kind that follows a verb. A channel's is a parameter.
pub fn named(object: &str) -> Option<Kind> {
    let is_meant = |kind: &Kind| kind.family() != Family::Channel && word(*kind) == object;
    Kind::ALL.into_iter().find(is_meant)
}

pub fn family_named(object: &str) -> Option<Family> {
    match object {
        "CHANNEL" => Some(Family::Channel),
        "QUEUE" => Some(Family::Queue),
        _ => named(object).map(Kind::family),
    }
}

/// The value of a `TYPE` or `CHLTYPE`.
pub fn chosen(parameter: &Parameter, family: Family) -> Answer<Kind> {
    let choice = parameter.choice(&Vec::from_iter(of(family).map(word)))?;
    Ok(of(family)
        .find(|kind| word(*kind) == choice)
        .expect("it is among the choices"))
}

/// The kind that a DEFINE or an ALTER is about.
pub fn take(command: &mut Command) -> Answer<Kind> {
    if let Some(kind) = named(&command.object.keyword) {
        return Ok(kind);
    }
    match command.take("CHLTYPE") {
        Some(parameter) if parameter.choice(&["AMQP", "MQTT"]).is_ok() => {
            Err(Fault::unsupported("there are no AMQP or MQTT channels"))
        }
        Some(parameter) => chosen(&parameter, Family::Channel),
        None => Err(command
            .object
            .error(format!("{} needs CHLTYPE", command.title()))),
    }
}
