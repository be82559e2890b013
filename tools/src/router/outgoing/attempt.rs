//! One connection to a node: settles what was left open, and then sends.

use iqr::ErrorKind;
use iqr::hub::{Delivery, Select};

use super::doubt::set_aside;
use super::feed::Feed;
use super::hop::{Trouble, Work};
use super::ledger::if_there_is_room;
use super::progress::Progress;
use super::reconcile::{Comparison, Verdict};
use super::sending::Sender;
use super::turn::{Held, Phase};
use crate::human::counted;
use crate::router::board::State;
use crate::router::net::Link;
use crate::router::wire::Opened;

const ACKNOWLEDGED_IN_STEP: usize = 1 << 16;

pub struct Attempt<'a> {
    pub work: &'a Work<'a>,
    pub link: Link,
    /// Its mark follows ours once they have been reconciled.
    pub answer: Opened,
    pub progress: &'a mut Progress,
}

impl<'a> Attempt<'a> {
    pub fn run(mut self) -> Result<(), Trouble> {
        // A backup may go on with the feed meanwhile.
        if self.work.has_own_errand()? {
            let halt = &self.work.hop.halt;
            self.send_those_in_doubt(|| halt.is_asked())?;
        }
        match self.await_turn()? {
            Some(turn) => self.send_feed(&turn),
            None => Ok(()),
        }
    }

    /// `None` if another node is to have it, or the route is stopping.
    fn await_turn(&self) -> Result<Option<Held<'a>>, Trouble> {
        let Work {
            turn, rank, hop, ..
        } = *self.work;
        let is_to_leave = || self.work.is_to_leave();
        let mut held = None;
        if !is_to_leave() {
            turn.set(rank, Phase::Ready);
            hop.halt.sleep(None, || {
                held = held.take().or_else(|| turn.try_take(rank));
                held.is_some() || is_to_leave() || self.link.fault().is_some()
            });
        }
        match self.link.fault() {
            Some(fault) if held.is_none() => Err(fault.clone().into()),
            _ => Ok(held),
        }
    }

    fn send_feed(&mut self, turn: &Held<'_>) -> Result<(), Trouble> {
        let (work, hop) = (self.work, self.work.hop);
        let is_to_leave = || work.is_to_leave();
        let (ledger, mut feed) = (work.ledger(), Feed::open(work.hub, work.feed, false)?);
        // A node's messages in doubt are either all on the feed or all on its own queue.
        if let Some(node) = ledger.doubtful_node(work.feed, work.labels)?
            && (*node != hop.label || work.has_messages_in_doubt()?)
        {
            set_aside(ledger, &hop.route_name, (work.feed, &mut feed.reader), node)?;
        }
        if work.has_messages_in_doubt()? {
            self.send_those_in_doubt(is_to_leave)?;
            if work.has_messages_in_doubt()? {
                return Ok(());
            }
        }
        let arrived = self.reconcile(&mut feed)?;
        ledger.forget_stop(&hop.label)?;
        self.check_not_barred()?;
        ledger.begin_sending(work.feed, &hop.label, work.labels)?;
        hop.gauge.set(State::Up, "", None);
        let role = if work.rank == 0 { "" } else { ", as a backup" };
        match arrived {
            0 => hop.log(None, format_args!("connected{role}")),
            _ => hop.log(
                None,
                format_args!(
                    "connected{role}; the peer already had {}",
                    counted(arrived, "message")
                ),
            ),
        }
        turn.begin_flow();

        let (result, is_in_doubt) = self.send(&mut feed, is_to_leave);
        if !is_in_doubt {
            if_there_is_room(ledger.calm(work.feed, &hop.label))?;
        }
        if result.is_ok() {
            let cause = hop
                .halt
                .cause()
                .unwrap_or("an earlier node of the destination is back");
            hop.log(None, format_args!("closed: {cause}"));
        }
        result
    }

    fn check_not_barred(&self) -> Result<(), Trouble> {
        let Some(node) = self.work.barring_node()? else {
            return Ok(());
        };
        Err(Trouble::Stopped(format!(
            "{node} has shown that this hub was restored or made anew, and must go on first or leave the file"
        )))
    }

    /// Also tells whether messages are left in doubt. A channel sets those aside that are too long.
    fn send(
        &mut self,
        feed: &mut Feed,
        is_to_leave: impl Fn() -> bool,
    ) -> (Result<(), Trouble>, bool) {
        let (work, limit) = (self.work, self.answer.max_body_bytes as usize);
        loop {
            let sender = Sender::new(
                (work.hop, work.hub),
                (&mut self.link, limit),
                feed,
                self.progress,
            );
            match (sender.run(&is_to_leave), &work.route.channel) {
                ((Err(Trouble::Local(error)), false), Some(channel))
                    if error.kind() == ErrorKind::MessageTooLarge =>
                {
                    if let Err(error) = work.reject_too_long(channel, feed, limit) {
                        return (Err(error.into()), false);
                    }
                }
                (ended, _) => return ended,
            }
        }
    }

    fn send_those_in_doubt(&mut self, is_to_leave: impl Fn() -> bool) -> Result<(), Trouble> {
        let hop = self.work.hop;
        let mut feed = Feed::open(self.work.hub, &hop.doubt_queue, true)?;
        let (count, arrived) = (feed.info.depth, self.reconcile(&mut feed)?);
        hop.gauge.set(State::Up, "", None);
        let messages = counted(count, "message");
        hop.log(
            None,
            format_args!("no longer in doubt: {messages}, of which the peer had {arrived}"),
        );
        self.send(&mut feed, is_to_leave).0?;
        self.answer.mark = self.progress.mark;
        Ok(())
    }

    /// Acknowledges what the node has already, and gives the count. Its mark becomes ours.
    fn reconcile(&mut self, feed: &mut Feed) -> Result<usize, Trouble> {
        let (work, hop, theirs) = (self.work, self.work.hop, self.answer.mark);
        let mut comparison = Comparison {
            ours: self.progress.mark,
            theirs,
            they_journal: self.answer.is_journaled,
            epoch: work.hub.epoch()?,
            queue: work.hub.queue_info(work.feed)?.id,
            ..Comparison::default()
        };
        comparison.recall(
            work.ledger()
                .doubt(&hop.label)?
                .and_then(|doubt| doubt.last),
        );
        let through = comparison.survey(work.hub, &feed.info.name, feed.is_doubt)?;
        let verdict = comparison.verdict();
        let cause = comparison.describe(verdict);
        match verdict {
            Verdict::Agreed => {}
            Verdict::TheyStartAfresh | Verdict::WeStartAfresh => hop.log(None, cause),
            _ if work.ledger().is_accepted(&hop.label, theirs)? => {
                hop.log(
                    None,
                    format_args!("resumed by the operator, though {cause}"),
                );
            }
            _ => {
                work.ledger()
                    .stop(&hop.label, theirs, verdict == Verdict::WeAreBehind)?;
                return Err(Trouble::Stopped(cause));
            }
        }
        let count = self.acknowledge_through(feed, through)?;
        hop.gauge.change(|figures| figures.messages += count as u64);
        Ok(count)
    }

    /// The message that their mark names goes last, together with the mark.
    fn acknowledge_through(&mut self, feed: &mut Feed, through: u64) -> iqr::Result<usize> {
        let (hub, theirs, mut count) = (self.work.hub, self.answer.mark, 0);
        let mut transaction = hub.transaction();
        let sequence = |found: &Delivery<'_>| Ok(found.header().sequence);
        while feed
            .reader
            .peek_with(&Select::FIRST, sequence)?
            .is_some_and(|next| next <= through)
            && let Some(next) = feed.reader.hold_with(&Select::FIRST, sequence)?
        {
            // The one that we looked at has just expired.
            if next > through {
                feed.reader.put_back(next)?;
                break;
            }
            if count % ACKNOWLEDGED_IN_STEP == 0 && count > 0 {
                transaction.commit()?;
            }
            transaction.acknowledge(&mut feed.reader, next)?;
            count += 1;
        }
        if count > 0 || self.progress.mark != theirs {
            self.progress.commit(hub, transaction, theirs, true)?;
        }
        Ok(count)
    }
}
