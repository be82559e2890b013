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
/// Each write would otherwise cost a look.
const BETWEEN_LOOKS: Duration = Duration::from_millis(1);

/// The first waiting messages: each one's sequence number, and whether it was pulled.
fn waiting(hub: &Hub, queue: &QueueInfo) -> iqr::Result<Vec<(u64, bool)>> {
    let mut found = Vec::new();
    if queue.depth <= queue.held() {
        return Ok(found);
    }
    let mut browser = hub.browser(&queue.name)?;
    while found.len() < LOOKED_AT
        && let Some(message) = browser.next_with(|it| {
            Ok((!it.is_held()).then(|| (it.header().sequence, it.properties().origin == PULLED)))
        })?
    {
        found.extend(message);
    }
    Ok(found)
}

/// How many to pull, or why none.
pub fn appetite(hub: &Hub, queue: &QueueInfo, share: Share) -> Attempt<Result<usize, String>> {
    let name = &queue.name;
    if queue.config.replicating {
        return Err(Trouble(format!(
            "queue {name} replicates, and so cannot share work"
        )));
    }
    if (share.needs_reader || queue.config.reader_only) && queue.readers().next().is_none() {
        return Ok(Err(format!("queue {name} has no reader")));
    }
    let waiting = waiting(hub, queue)?;
    let pulled = waiting.iter().filter(|(_, is_pulled)| *is_pulled).count();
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
    last_reader: Option<Instant>,
    last_look: Instant,
}

impl Surplus {
    pub fn new(queue: &str, share: Share) -> Self {
        Self {
            queue: queue.into(),
            share,
            names: Default::default(),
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
        let stays = |&(sequence, is_pulled): &(u64, bool)| {
            own += usize::from(!is_pulled);
            (
                sequence,
                is_read && (is_pulled || own <= self.share.prefetch),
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
        let queue = lane
            .hub()
            .queue_info(&existing_queue(lane.hub(), &self.queue)?)?;
        let config = QueueConfig {
            description: format!("On their way from {} to the cluster", queue.name),
            journaled: queue.config.journaled,
            ..QueueConfig::default()
        };
        let way_out = format!("NATS_O_{}", names::digest(&queue.name));
        lane.hub().add_queue(&way_out, &config)?;
        self.names = [queue.name, way_out.clone()];
        Ok(way_out)
    }

    fn refill(&mut self, lane: &Lane) -> Attempt<Option<Watch>> {
        std::thread::sleep(BETWEEN_LOOKS.saturating_sub(self.last_look.elapsed()));
        self.last_look = Instant::now();
        let (hub, [queue, way_out]) = (lane.hub(), self.names.clone());
        let arrivals = hub.browser(&queue)?.watch().for_arrivals()?;
        if let Some(sequences) = self.first_run(hub, &hub.queue_info(&queue)?)? {
            hub.move_messages(
                &queue,
                &way_out,
                &Move {
                    sequences,
                    ..Move::ALL
                },
                drop,
            )?;
        }
        Ok(Some(arrivals))
    }
}
