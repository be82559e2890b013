//! From a stream to a queue. Messages are committed together with their position in the stream,
//! and only then acknowledged.

mod queue;
mod shared;
mod whole;

pub use queue::QueueSink;

use std::sync::Arc;
use std::time::Duration;

use iqr::ErrorKind;
use iqr::hub::{Outgoing, Transaction};

use super::dead_letters::DeadLetters;
use super::headers::Fields;
use super::lane::{Bridge, Lane, RunningLane};
use super::nats::Stored;
use super::plan::{ConsumerPlan, StreamPlan};
use super::trouble::{Attempt, Trouble};
use crate::router::server::short_name;
use shared::SharedInbound;
use whole::WholeInbound;

/// How long a lane waits for deliveries before it looks whether it is to stop.
const HALT_TIME: Duration = Duration::from_millis(250);

/// What differs between the kinds of queue that are received into.
pub trait Sink: Send + 'static {
    fn open(&mut self, lane: &Lane) -> Attempt;

    /// Lets go of the queue, which may then be deleted.
    fn close(&mut self);

    /// Fails if the queue has been deleted.
    fn check(&self) -> Attempt {
        Ok(())
    }

    /// How many messages of a shared consumer this host wants now, or why none.
    fn appetite(&mut self, lane: &Lane) -> Attempt<Result<usize, String>>;

    fn stage(
        &mut self,
        lane: &Lane,
        transaction: &mut Transaction,
        message: Outgoing<'_>,
    ) -> Attempt<Staged>;

    /// After each transaction.
    fn conclude(&mut self, _is_committed: bool) {}
}

pub enum Staged {
    Delivered,
    /// By the sink itself, for this reason.
    SetAside(String),
    /// It can never be delivered, and nothing has been staged.
    Unfit(String),
    /// It may be later.
    Blocked(String),
}

/// `queue` is for the key of the lane's position.
pub fn start(
    bridge: &Arc<Bridge>,
    title: String,
    (sink, queue): (impl Sink, String),
    stream: StreamPlan,
    consumer: ConsumerPlan,
    is_shared: bool,
) -> RunningLane {
    if is_shared {
        let work = SharedInbound::new(sink, queue, stream, consumer);
        return RunningLane::start(bridge, title, work);
    }
    let work = WholeInbound {
        sink,
        queue,
        stream,
        consumer,
    };
    RunningLane::start(bridge, title, work)
}

/// Commits as many of the first messages as get in, or tells why not even one does.
/// `note` adds the position that goes with so many.
fn commit_some(
    lane: &Lane,
    sink: &mut impl Sink,
    messages: &[&Stored],
    note: impl Fn(&mut Transaction, usize) -> iqr::Result<()>,
) -> Attempt<Result<usize, String>> {
    let mut count = messages.len();
    loop {
        let outcome = commit(lane, sink, &messages[..count], &note);
        sink.conclude(matches!(outcome, Ok(None)));
        match outcome {
            Ok(None) => return Ok(Ok(count)),
            Ok(Some(_)) if count > 1 => count /= 2,
            Ok(Some(obstacle)) => return Ok(Err(obstacle)),
            Err(trouble) => return Err(trouble),
        }
    }
}

/// Gives what is in the way, if nothing has happened and the same may succeed later.
fn commit(
    lane: &Lane,
    sink: &mut impl Sink,
    messages: &[&Stored],
    note: &impl Fn(&mut Transaction, usize) -> iqr::Result<()>,
) -> Attempt<Option<String>> {
    sink.check()?;
    let mut transaction = lane.hub().transaction();
    let (mut dead_letters, mut last_reason) = (DeadLetters::of(lane), None);
    for stored in messages {
        let fields = Fields::of(stored.headers.as_ref());
        let mut message = fields.with(&stored.body);
        message.properties.first_written.get_or_insert(stored.time);
        message.properties.destination_node = short_name(&lane.bridge.plan.node).as_bytes();
        let staged = match &fields.fault {
            Some(cause) => Staged::Unfit(cause.clone()),
            None if stored.is_garbled => Staged::Unfit("its headers are malformed".into()),
            None => sink.stage(lane, &mut transaction, message)?,
        };
        match staged {
            Staged::Delivered => {}
            Staged::Blocked(obstacle) => return Ok(Some(obstacle)),
            Staged::SetAside(reason) => last_reason = Some(reason),
            Staged::Unfit(cause) => {
                let reason = format!(
                    "message {} on {} was not delivered: {cause}",
                    stored.sequence, stored.subject
                );
                // Its fields may be what is wrong with it.
                if message.properties.encode(&mut Vec::new()).is_err() {
                    message.properties = Default::default();
                }
                dead_letters.stage(&mut transaction, &message, &reason)?;
                last_reason = Some(reason);
            }
        }
    }
    note(&mut transaction, messages.len())?;
    match transaction.commit() {
        Err(error) if error.kind() == ErrorKind::QueueFull || error.is_lack_of_room() => {
            return Ok(Some(error.to_string()));
        }
        committed => committed?,
    }
    // The stream is about to be told, whatever the hub's loss window.
    lane.hub().sync()?;
    last_reason.inspect(|reason| lane.log_dead_letter(reason));
    Ok(None)
}

/// Of a lane's position in the hub's record. A consumer that has the host's name is left out.
fn position_key(kind: &str, queue: &str, stream: &str, consumer: &ConsumerPlan) -> Vec<u8> {
    let consumer = if consumer.is_named {
        &consumer.name
    } else {
        ""
    };
    format!("nats/{kind} {queue} {stream} {consumer}")
        .trim_end()
        .into()
}

fn unreadable(key: &[u8]) -> Trouble {
    Trouble(format!(
        "the hub's value for {} is not a bridge's position",
        String::from_utf8_lossy(key)
    ))
}
