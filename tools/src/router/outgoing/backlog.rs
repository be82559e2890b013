//! With several destinations each has a queue of its own, so that one that is down misses nothing
//! and holds up nobody. A transaction copies each message to all of them.

use std::time::{Duration, Instant};

use iqr::hub::{Hub, QueueConfig, Writer};
use iqr::{Error, ErrorKind};

use super::doubt::{acknowledge_all, next_step};
use super::feed::Feed;
use super::ledger::{self, Ledger};
use super::route::{Branch, RunningRoute};
use crate::router::hubs::{check_not_ended, is_gone};
use crate::serving::log::{self, Throttle};

/// For messages in memory, which share the region with every other queue.
const MAX_MESSAGES: u64 = 500_000;
const MAX_BYTES: u64 = 128 << 20;
const MOST_IN_STEP: usize = 4096;
const PAUSE: Duration = Duration::from_millis(10);
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// For each destination, given its nodes: the backlog that it has had, or else a new name.
pub fn names(ledger: Ledger<'_>, destinations: &[Vec<String>]) -> iqr::Result<Vec<String>> {
    let known = ledger.backlogs()?;
    let mut names = vec![String::new(); destinations.len()];
    // The same primary counts for more than another node in common.
    for considered in [1, usize::MAX] {
        for (at, labels) in destinations.iter().enumerate() {
            let shares_node = |theirs: &[String]| {
                let mut theirs = theirs.iter().take(considered);
                theirs.any(|label| labels.iter().take(considered).any(|own| own == label))
            };
            let found = known
                .iter()
                .find(|(name, theirs)| !names.contains(name) && shares_node(theirs));
            if let Some((name, _)) = found.filter(|_| names[at].is_empty()) {
                names[at] = name.clone();
            }
        }
    }
    for (name, labels) in names
        .iter_mut()
        .zip(destinations)
        .filter(|(name, _)| name.is_empty())
    {
        let mut candidates = ledger::backlog_queues(ledger.queue, &labels[0]);
        *name = candidates
            .find(|new| known.iter().all(|(taken, _)| taken != new))
            .unwrap_or_default();
    }
    Ok(names)
}

/// Notes whose each backlog is now. Of those that are nobody's, the empty ones go, and the others
/// wait for the nodes that have left the file.
pub fn assign(ledger: Ledger<'_>, in_use: &[Branch], all: &[Branch]) -> iqr::Result<()> {
    for (name, mut labels) in ledger.backlogs()? {
        if in_use.iter().any(|branch| branch.backlog_queue() == name) {
            continue;
        }
        if ledger::depth(ledger.hub, &name)? > 0 {
            labels.retain(|label| !all.iter().any(|branch| branch.labels.contains(label)));
            ledger.assign_backlog(&name, Some(&labels))?;
            continue;
        }
        match ledger.hub.delete_queue(&name) {
            Err(error) if !is_gone(&error) => return Err(error),
            _ => ledger.assign_backlog(&name, None)?,
        }
    }
    in_use.iter().try_for_each(|branch| {
        ledger.assign_backlog(branch.backlog_queue(), Some(&branch.labels))?;
        add(ledger.hub, ledger.queue, branch)
    })
}

/// It drops messages only if the route's own queue would.
fn add(hub: &Hub, queue: &str, branch: &Branch) -> iqr::Result<()> {
    let source = hub.queue_info(queue)?.config;
    let (max_messages, max_bytes) = match (source.volatile, source.journaled) {
        (true, _) => (source.max_messages, source.max_bytes),
        (false, true) => (0, 0),
        (false, false) => (MAX_MESSAGES, MAX_BYTES),
    };
    let config = QueueConfig {
        description: format!("From {queue}, waiting for {}", branch.hops[0].label),
        max_messages,
        max_bytes,
        max_readers: 1,
        journaled: source.journaled,
        volatile: source.volatile,
        timed: source.timed,
        stale_after: source.stale_after,
        ..QueueConfig::default()
    };
    hub.add_queue(branch.backlog_queue(), &config).map(drop)
}

impl RunningRoute {
    fn has_enough_connected(&self) -> bool {
        let connected = self
            .branches
            .iter()
            .filter(|branch| branch.turn.is_flowing());
        connected.count() >= self.route.min_connected
    }

    pub(super) fn fill_backlogs(&self, hub: &Hub) {
        let (halt, mut lines) = (&self.halt, Throttle::default());
        while !halt.is_asked() {
            halt.sleep(None, || halt.is_asked() || self.has_enough_connected());
            if let Err(error) = self.copy_while_connected(hub) {
                if lines.allows() {
                    log::line(&self.route.name(), log::NONE, Some(LOOK_AGAIN), error);
                }
                halt.sleep(Some(Instant::now() + LOOK_AGAIN), || halt.is_asked());
                // Its nodes cannot connect without a queue that someone has deleted.
                let _ = self
                    .branches
                    .iter()
                    .try_for_each(|branch| add(hub, &self.route.queue, branch));
            }
        }
    }

    fn copy_while_connected(&self, hub: &Hub) -> iqr::Result<()> {
        let is_to_end = || self.halt.is_asked() || !self.has_enough_connected();
        let mut feed = Feed::open(hub, &self.route.queue, false)?;
        let writers = self
            .branches
            .iter()
            .map(|branch| hub.writer(branch.backlog_queue()));
        let writers = writers.collect::<iqr::Result<Vec<_>>>()?;
        let (watch, mut stride, mut full_lines) =
            (feed.reader.watch(), MOST_IN_STEP, Throttle::default());
        while !is_to_end() {
            match copy_step(hub, &mut feed, &writers, stride) {
                Ok(0) => {
                    let deadline = Instant::now() + LOOK_AGAIN;
                    self.halt.watch(Some(&watch), Some(deadline), is_to_end)?;
                    if Instant::now() >= deadline {
                        check_not_ended(&feed.reader)?;
                    }
                }
                Ok(_) => stride = MOST_IN_STEP.min(2 * stride),
                Err(error) if error.kind() != ErrorKind::QueueFull && !error.is_lack_of_room() => {
                    return Err(error);
                }
                Err(_) if stride > 1 => stride /= 2,
                Err(error) => {
                    if full_lines.allows() {
                        let advice = match error.kind() {
                            ErrorKind::QueueFull => "a backlog is at its limit",
                            _ => {
                                "the hub needs room for a copy of each message for each destination"
                            }
                        };
                        let cause = format_args!("all destinations wait, since {advice}: {error}");
                        log::line(&self.route.name(), log::NONE, Some(PAUSE), cause);
                    }
                    self.halt.sleep(Some(Instant::now() + PAUSE), is_to_end);
                }
            }
        }
        Ok(())
    }
}

/// Gives the count. After an error the messages are back on the feed.
fn copy_step(hub: &Hub, feed: &mut Feed, writers: &[Writer], most: usize) -> iqr::Result<usize> {
    if writers.iter().any(Writer::is_deleting) {
        return Err(Error::new(
            ErrorKind::QueueDeleting,
            "a destination's queue has been deleted",
        ));
    }
    let step = next_step(&mut feed.reader, most, |_| true)?;
    if step.is_empty() {
        return Ok(0);
    }
    let mut transaction = hub.transaction();
    acknowledge_all(&mut transaction, &mut feed.reader, &step)?;
    for writer in writers {
        for message in &step {
            transaction.write(writer, &message.to_outgoing())?;
        }
    }
    transaction.commit().map(|()| step.len())
}
