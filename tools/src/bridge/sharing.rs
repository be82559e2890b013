//! How much of a shared queue's work stays on this host: a few of the messages that were written
//! here, and a few that were pulled. With no reader, none.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use iqr::hub::{Hub, Move, QueueConfig, QueueInfo, Watch};

use super::lane::Lane;
use super::names;
use super::outbound::Source;
use super::plan::Share;
use super::trouble::{Attempt, Trouble};
use crate::commands::names::existing_queue;

/// The origin of a message that has come from a shared consumer.
pub const PULLED: &[u8] = b"nats";
/// Of the waiting messages, at one look.
const LOOKED_AT: usize = 4096;
/// A reader that restarts finds its messages still there.
const GRACE: Duration = Duration::from_secs(2);
const STRAIGHT_TIME: Duration = Duration::from_millis(100);
/// Each write would otherwise cost a look.
const BETWEEN_LOOKS: Duration = Duration::from_millis(1);

struct Waiting {
    sequence: u64,
    is_pulled: bool,
    has_been_read: bool,
}

/// The first messages that nobody holds.
fn waiting(hub: &Hub, queue: &QueueInfo) -> iqr::Result<Vec<Waiting>> {
    let mut found = Vec::new();
    if queue.depth <= queue.held() {
        return Ok(found);
    }
    let mut browser = hub.browser(&queue.name)?;
    while found.len() < LOOKED_AT
        && let Some(message) = browser.next_with(|it| {
            Ok((!it.is_held()).then(|| Waiting {
                sequence: it.header().sequence,
                is_pulled: it.properties().origin == PULLED,
                has_been_read: it.header().deliveries != 0,
            }))
        })?
    {
        found.extend(message);
    }
    Ok(found)
}

fn check_can_share(queue: &QueueInfo) -> Attempt {
    let fault = match &queue.config {
        config if config.replicating => "replicates",
        config if config.reader_only => {
            "is reader-only, and would drop what comes just after its reader has left"
        }
        _ => return Ok(()),
    };
    Err(Trouble(format!(
        "queue {} cannot share work: it {fault}",
        queue.name
    )))
}

/// How many to pull, or why none.
pub fn appetite(hub: &Hub, queue: &QueueInfo, share: Share) -> Attempt<Result<usize, String>> {
    let name = &queue.name;
    check_can_share(queue)?;
    if share.needs_reader && queue.readers().next().is_none() {
        return Ok(Err(format!("queue {name} has no reader")));
    }
    let waiting = waiting(hub, queue)?;
    let pulled = waiting.iter().filter(|it| it.is_pulled).count();
    Ok(
        match share.prefetch.saturating_sub(pulled).min(room(queue)) {
            wanted @ 1.. if waiting.len() < LOOKED_AT => Ok(wanted),
            _ => Err(format!("queue {name} has all that it takes")),
        },
    )
}

/// Within its limit on messages.
pub fn room(queue: &QueueInfo) -> usize {
    match queue.config.max_messages {
        0 => usize::MAX,
        limit => limit.saturating_sub(queue.depth + queue.reserved) as usize,
    }
}

/// A cluster queue's messages that other hosts may have. They leave by a queue of their own, since
/// the bridge must hold them and the programs have the cluster queue's seats.
pub struct Surplus {
    /// As in the file.
    queue: String,
    share: Share,
    /// The cluster queue and the way out of it, by their names in the hub.
    names: [String; 2],
    way: Way,
    stale_after: Option<Duration>,
    last_reader: Option<Instant>,
    last_look: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    ByOwnQueue,
    /// The hub has no room for a copy, and no reader who would make some. So for a moment the
    /// bridge is the cluster queue's reader.
    Straight {
        since: Instant,
    },
    /// The source is about to be opened again, for the straight way or for the other.
    Changing {
        to_straight: bool,
    },
}

impl Surplus {
    pub fn new(queue: &str, share: Share) -> Self {
        Self {
            queue: queue.into(),
            share,
            names: Default::default(),
            way: Way::ByOwnQueue,
            stale_after: None,
            last_reader: None,
            last_look: Instant::now(),
        }
    }

    /// The first run of messages that are not needed here.
    fn first_run(
        &mut self,
        hub: &Hub,
        queue: &QueueInfo,
    ) -> iqr::Result<Option<RangeInclusive<u64>>> {
        if queue.readers().next().is_some() {
            self.last_reader = Some(Instant::now());
        }
        let is_read =
            !self.share.needs_reader || self.last_reader.is_some_and(|last| last.elapsed() < GRACE);
        let mut own = 0;
        let stays = |message: &Waiting| {
            own += usize::from(!message.is_pulled);
            // Elsewhere its count would start afresh, and it could bring readers down for ever.
            let is_counted = message.has_been_read && queue.config.max_deliveries != 0;
            (
                message.sequence,
                is_counted || is_read && (message.is_pulled || own <= self.share.prefetch),
            )
        };
        let waiting = waiting(hub, queue)?;
        let from_first = waiting.iter().map(stays).skip_while(|(_, stays)| *stays);
        let mut run = from_first
            .take_while(|(_, stays)| !stays)
            .map(|(sequence, _)| sequence);
        Ok(run.next().map(|first| first..=run.last().unwrap_or(first)))
    }
}

impl Source for Surplus {
    fn open(&mut self, lane: &Lane) -> Attempt<String> {
        let wanted = std::mem::replace(&mut self.way, Way::ByOwnQueue);
        let queue = lane
            .hub()
            .queue_info(&existing_queue(lane.hub(), &self.queue)?)?;
        check_can_share(&queue)?;
        let config = QueueConfig {
            description: format!("On their way from {} to the cluster", queue.name),
            journaled: queue.config.journaled,
            ..QueueConfig::default()
        };
        let way_out = format!("NATS_O_{}", names::digest(&queue.name));
        let is_straight = match lane.hub().add_queue(&way_out, &config) {
            Err(error) if error.is_lack_of_room() && queue.depth != 0 => true,
            added => added.map(|_| wanted == Way::Changing { to_straight: true })?,
        };
        if is_straight {
            // The programs get their turn at the seat.
            std::thread::sleep(3 * STRAIGHT_TIME);
        }
        self.stale_after =
            Some(queue.config.stale_after).filter(|age| queue.config.timed && !age.is_zero());
        self.way = if is_straight {
            Way::Straight {
                since: Instant::now(),
            }
        } else {
            Way::ByOwnQueue
        };
        self.names = [queue.name, way_out];
        Ok(self.names[usize::from(!is_straight)].clone())
    }

    fn refill(&mut self, lane: &Lane, wanted: usize) -> Attempt<Option<Watch>> {
        if let Way::Straight { .. } = self.way {
            self.way = Way::Changing { to_straight: false };
            return Ok(None);
        }
        std::thread::sleep(BETWEEN_LOOKS.saturating_sub(self.last_look.elapsed()));
        self.last_look = Instant::now();
        let (hub, [queue, way_out]) = (lane.hub(), self.names.clone());
        let (arrivals, info) = (
            hub.browser(&queue)?.watch().for_arrivals()?,
            hub.queue_info(&queue)?,
        );
        if let Some(sequences) = self.first_run(hub, &info)? {
            let run = Move {
                sequences,
                max_messages: wanted as u64,
                reason: None,
            };
            let mut has_moved = false;
            match hub.move_messages(&queue, &way_out, &run, |_| has_moved = true) {
                Err(error) if !error.is_lack_of_room() => return Err(error.into()),
                Err(_) if !has_moved && info.readers().next().is_none() => {
                    self.way = Way::Changing { to_straight: true }
                }
                _ => {}
            }
        }
        Ok(Some(arrivals))
    }

    fn wants_reopening(&self) -> bool {
        match self.way {
            Way::ByOwnQueue => false,
            Way::Straight { since } => since.elapsed() > STRAIGHT_TIME,
            Way::Changing { .. } => true,
        }
    }

    fn stale_after(&self) -> Option<Duration> {
        self.stale_after
    }
}
