//! Compares a node's mark with ours: what has arrived, and has either hub lost its past?

use iqr::hub::Hub;

use super::doubt::origin;
use crate::router::mark::{Mark, Position};

/// All that a connection's start has to go by.
#[derive(Debug, Clone, Copy, Default)]
pub struct Comparison {
    pub ours: Mark,
    pub theirs: Mark,
    /// Their queue keeps even our memory's messages through a reboot.
    pub they_journal: bool,
    /// Of our region.
    pub epoch: u64,
    /// The id of the queue that we send from.
    pub queue: u64,
    /// Their last durable message is still on that queue.
    pub holds_their_durable: bool,
    pub holds_their_last: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Agreed,
    /// Messages in memory went with a region, which is what such messages do.
    TheyStartAfresh,
    WeStartAfresh,
    /// They have lost messages that they had confirmed.
    TheyAreBehind,
    /// They have messages that we know nothing of.
    WeAreBehind,
}

impl Comparison {
    /// Messages that were in doubt are ours, though the operator may have taken them away since.
    pub fn recall(&mut self, last_in_doubt: Option<Position>) {
        let is_up_to = |earlier: Position, later: Position| {
            earlier.queue == later.queue && earlier.sequence <= later.sequence
        };
        if let Some((theirs, last)) = self.theirs.durable.zip(last_in_doubt) {
            let is_old_news = self.ours.durable.is_some_and(|ours| {
                is_up_to(theirs, ours) || ours.queue != theirs.queue && ours.epoch == self.epoch
            });
            self.holds_their_durable |= is_up_to(theirs, last) && !is_old_news;
        }
    }

    /// Looks at the head of the queue. Gives the sequence number there up to which all has arrived.
    pub fn survey(&mut self, hub: &Hub, queue: &str, has_origins: bool) -> iqr::Result<u64> {
        let marks = [self.theirs.last, self.theirs.durable].map(Option::unwrap_or_default);
        let furthest = marks[0].sequence.max(marks[1].sequence);
        let (mut browser, mut arrived) = (hub.browser(queue)?, 0);
        while let Some(message) = browser.next_message()? {
            let copied = origin(&message.properties()).filter(|_| has_origins);
            let position = copied.unwrap_or(Position::of(self.queue, &message.header));
            if !has_origins && position.sequence > furthest {
                break;
            }
            self.holds_their_durable |= Some(position) == self.theirs.durable;
            self.holds_their_last |= Some(position) == self.theirs.last;
            if marks.iter().any(|&mark| self.is_up_to(position, mark)) {
                arrived = message.header.sequence;
            }
        }
        Ok(arrived)
    }

    /// Whatever we hold from earlier epochs comes before this epoch's messages with higher numbers.
    fn is_up_to(&self, message: Position, mark: Position) -> bool {
        let is_comparable = message.epoch == mark.epoch || mark.epoch == self.epoch;
        message.queue == mark.queue && is_comparable && message.sequence <= mark.sequence
    }

    fn is_behind(&self, theirs: Option<Position>, ours: Option<Position>) -> bool {
        match (theirs, ours) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some(theirs), Some(ours)) if theirs.shares_run_with(ours) => {
                theirs.sequence < ours.sequence
            }
            // Unless theirs is from a queue that has replaced the one that ours is from.
            (Some(theirs), Some(ours)) => {
                ours.epoch == self.epoch && (theirs.epoch != self.epoch || ours.queue == self.queue)
            }
        }
    }

    /// A message of this epoch is one that we sent, though it may have expired since.
    fn is_recent(&self, position: Option<Position>) -> bool {
        position.is_some_and(|position| position.epoch == self.epoch)
    }

    pub fn verdict(&self) -> Verdict {
        let Self { ours, theirs, .. } = *self;
        if ours.durable != theirs.durable && !self.holds_their_durable {
            let is_lower = |(theirs, ours): (Position, Position)| {
                theirs.queue == ours.queue && theirs.sequence < ours.sequence
            };
            let is_recent = self.is_recent(theirs.durable);
            if self.is_behind(theirs.durable, ours.durable)
                || !is_recent && theirs.durable.zip(ours.durable).is_some_and(is_lower)
            {
                return Verdict::TheyAreBehind;
            }
            if !is_recent {
                return Verdict::WeAreBehind;
            }
        }
        let is_ahead =
            self.holds_their_last || self.holds_their_durable && ours.durable != theirs.durable;
        match !is_ahead && self.is_behind(theirs.last, ours.last) {
            true if self.they_journal => Verdict::TheyAreBehind,
            true => Verdict::TheyStartAfresh,
            false if [ours.last, theirs.durable].contains(&theirs.last) => Verdict::Agreed,
            false if self.is_recent(theirs.last) => Verdict::Agreed,
            false => Verdict::WeStartAfresh,
        }
    }

    pub fn describe(&self, verdict: Verdict) -> String {
        let show = |mark: Mark| mark.last.map_or("nothing".into(), |last| last.to_string());
        let (ours, theirs) = (show(self.ours), show(self.theirs));
        let cause = match verdict {
            Verdict::Agreed => "the marks agree",
            Verdict::TheyStartAfresh => {
                "the peer's hub has lost its memory, so the route starts afresh"
            }
            Verdict::WeStartAfresh => "this hub has lost its memory, so the route starts afresh",
            Verdict::TheyAreBehind => {
                "the peer's hub was restored or made anew, and lacks messages that it had confirmed"
            }
            Verdict::WeAreBehind => {
                "this hub was restored or made anew, or another host has this node's name, so the peer may get messages twice"
            }
        };
        format!("{cause} (the peer has {theirs}, and had confirmed {ours})")
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    const OLD: u64 = 7;
    const NOW: u64 = 8;

    fn at(epoch: u64, sequence: u64) -> Option<Position> {
        let queue = 1;
        Some(Position {
            queue,
            epoch,
            sequence,
        })
    }

    fn journaled(last: Option<Position>) -> Mark {
        Mark {
            last,
            durable: last,
        }
    }

    fn in_memory(last: Option<Position>) -> Mark {
        Mark {
            last,
            durable: None,
        }
    }

    fn verdict(ours: Mark, theirs: Mark, they_journal: bool, holds_their_durable: bool) -> Verdict {
        let (epoch, queue) = (NOW, 1);
        Comparison {
            ours,
            theirs,
            they_journal,
            epoch,
            queue,
            holds_their_durable,
            holds_their_last: false,
        }
        .verdict()
    }

    #[test]
    fn journaled_messages_stop_a_route_unless_both_ends_have_one_past() {
        for (ours, theirs, is_held, wanted) in [
            (None, None, false, Agreed),
            (at(OLD, 5), at(OLD, 5), false, Agreed),
            (at(OLD, 5), at(OLD, 9), true, Agreed),
            // It expired while the router was down.
            (at(NOW, 5), at(NOW, 9), false, Agreed),
            (at(OLD, 5), at(NOW, 9), false, Agreed),
            (at(OLD, 5), at(OLD, 9), false, WeAreBehind),
            (None, at(OLD, 9), false, WeAreBehind),
            (at(NOW, 5), None, false, TheyAreBehind),
            (at(NOW, 5), at(NOW, 4), false, TheyAreBehind),
            (at(NOW, 5), at(OLD, 9), false, TheyAreBehind),
            (at(OLD, 5), at(OLD - 1, 4), false, TheyAreBehind),
        ] {
            let found = verdict(journaled(ours), journaled(theirs), false, is_held);
            assert_eq!(found, wanted, "{ours:?} against {theirs:?}");
        }
    }

    /// A route that had a backlog for a while, and sends from its own queue again.
    #[test]
    fn a_message_that_we_hold_from_another_feed_is_not_behind() {
        let from_backlog = at(NOW, 1).map(|position| Position {
            queue: 2,
            ..position
        });
        assert_eq!(
            verdict(journaled(at(NOW, 5)), journaled(from_backlog), true, true),
            Agreed
        );
    }

    #[test]
    fn messages_in_memory_stop_a_route_only_if_a_journal_lost_them() {
        for (ours, theirs, they_journal, wanted) in [
            (at(NOW, 5), at(NOW, 9), true, Agreed),
            (None, at(OLD, 9), true, WeStartAfresh),
            (at(NOW, 5), None, false, TheyStartAfresh),
            (at(NOW, 5), None, true, TheyAreBehind),
            (at(NOW, 5), at(NOW, 2), true, TheyAreBehind),
        ] {
            let found = verdict(in_memory(ours), in_memory(theirs), they_journal, false);
            assert_eq!(found, wanted, "{ours:?} against {theirs:?}");
        }
    }
}
