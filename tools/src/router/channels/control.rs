//! How commands reach the router of a queue manager: through its hub, so that they take the hub's
//! rights and need no address. Being the one reader of the queue is what makes a router that router.

use std::time::{Duration, Instant};

use iqr::hub::{Hub, Message, Outgoing, QueueConfig, Reader, Select, Timestamp, Waiter};
use serde_json::Value;

use crate::failure::{Failure, Outcome, Status};
use crate::router::hubs::is_gone;

/// No MQ name has a colon, so no program's queue can be in the way.
const QUEUE: &str = "MQ:ROUTER";
const PATIENCE: Duration = Duration::from_secs(60);

/// The router catches up with the definitions before it answers.
pub enum Request<'a> {
    /// Answered with the router's status.
    Status,
    /// A sender that waits for its timer tries now. Answered with `error` if it is held back.
    Hurry(&'a str),
    /// Answered with `manager` and `address`, or with `error`.
    Ping(&'a str),
}

impl<'a> Request<'a> {
    fn encode(&self) -> String {
        match self {
            Self::Status => "status ".into(),
            Self::Hurry(channel) => format!("hurry {channel}"),
            Self::Ping(channel) => format!("ping {channel}"),
        }
    }

    pub fn decode(message: &'a Message) -> Option<Self> {
        match str::from_utf8(&message.body).ok()?.split_once(' ')? {
            ("status", _) => Some(Self::Status),
            ("hurry", channel) => Some(Self::Hurry(channel)),
            ("ping", channel) => Some(Self::Ping(channel)),
            _ => None,
        }
    }
}

fn sole_reader(hub: &Hub, queue: &str, description: &str, temporary: bool) -> iqr::Result<Reader> {
    let config = QueueConfig {
        description: description.into(),
        max_readers: 1,
        auto_acknowledge: true,
        temporary,
        ..QueueConfig::default()
    };
    hub.add_queue(queue, &config)?;
    hub.reader(queue)
}

/// `TooManyReaders` if another router has it. The queue stays, so that a full hub can still be drained.
pub fn take_charge(hub: &Hub) -> iqr::Result<Reader> {
    sole_reader(
        hub,
        QUEUE,
        "Commands for the router of the MQ channels",
        false,
    )
}

pub fn is_served(hub: &Hub) -> iqr::Result<bool> {
    match hub.writer(QUEUE).and_then(|writer| writer.has_reader()) {
        Err(error) if is_gone(&error) => Ok(false),
        found => found,
    }
}

/// One who has given up is not told.
pub fn reply(hub: &Hub, request: &Message, answer: &Value) {
    let queue = String::from_utf8_lossy(request.properties().reply_to).into_owned();
    if let Ok(writer) = hub.writer(&queue) {
        let _ = writer.write(&Outgoing::new(answer.to_string().as_bytes()));
    }
}

/// `None` if no router serves the hub's channels.
pub fn ask(hub: &Hub, request: &Request<'_>) -> Outcome<Option<Value>> {
    if !is_served(hub)? {
        return Ok(None);
    }
    let own = format!("MQ:ANSWER_{}_{}", std::process::id(), Timestamp::now().0);
    let mut reader = sole_reader(
        hub,
        &own,
        "The answer of the router of the MQ channels",
        true,
    )?;
    let answer = exchange(hub, request, (&own, &mut reader));
    drop(reader);
    hub.delete_queue(&own)?;
    let answer = match answer {
        Err(error) if is_gone(&error) => None,
        answer => answer?,
    };
    match answer.and_then(|answer| serde_json::from_slice(&answer.body).ok()) {
        None if is_served(hub)? => {
            let cause = "the queue manager's router does not answer";
            Err(Failure::new(Status::Failed, cause))
        }
        answer => Ok(answer),
    }
}

/// Waits for as long as the router is there, within reason.
fn exchange(
    hub: &Hub,
    request: &Request<'_>,
    (own, reader): (&str, &mut Reader),
) -> iqr::Result<Option<Message>> {
    let (writer, body) = (hub.writer(QUEUE)?, request.encode());
    let mut message = Outgoing::new(body.as_bytes());
    message.properties.reply_to = own.as_bytes();
    message.properties.expires = Some(Timestamp(Timestamp::now().0 + PATIENCE.as_nanos() as u64));
    writer.write(&message)?;
    let (watch, deadline) = (reader.watch(), Instant::now() + PATIENCE);
    let waited = Waiter::new().wait_for(&[&watch], Some(deadline), || {
        let is_there = writer.has_reader()?;
        let answer = reader.read(&Select::FIRST)?;
        Ok((answer.is_some() || !is_there).then_some(answer))
    });
    Ok(waited?.flatten())
}
