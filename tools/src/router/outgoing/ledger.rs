//! What a route keeps in its hub. `docs/format.md` lists the keys.

use iqr::codec::Decoder;
use iqr::hub::{Hub, Transaction};

use crate::router::config::{Destination, Node};
use crate::router::mark::{Mark, Position};

/// A node's mark.
const MARK: &str = "out";
/// Present for each node that a feed has had.
const USER: &str = "user";
/// Present while that node can have nothing that is still on the feed.
const CALM: &str = "calm";
/// A full hub can only remove values. So these two are set when sending begins, and the first
/// without the second counts as calm too.
const ARMED: &str = "armed";
const BUSY: &str = "busy";
/// The nodes that a backlog is for.
const BACKLOG: &str = "backlog";
const DOUBT: &str = "doubt";
/// The mark with which a node disagrees; and the same once the operator has accepted it.
const STOP: &str = "stop";
const GO: &str = "go";
/// Present while it is this hub that has lost its past, so that no other node gets anything either.
const BAR: &str = "bar";
/// The queue manager that answered a channel last.
const PARTNER: &str = "partner";

/// What is known of a node's messages in doubt, even after they have gone.
pub struct Doubt {
    /// The last journaled one.
    pub last: Option<Position>,
    pub feed: String,
}

/// Names a node and its queue within a route.
pub fn label(node: &Node, remote_queue: &str) -> String {
    format!("{node}/{remote_queue}")
}

pub fn labels(destination: &Destination) -> Vec<String> {
    destination
        .nodes
        .iter()
        .map(|node| label(node, &destination.queue))
        .collect()
}

fn on(feed: &str, label: &str) -> String {
    format!("{feed} {label}")
}

/// A name that the utilities accept, which has at most 16 characters.
fn side_queue(kind: char, queue: &str, label: &str) -> String {
    let hash = crc32fast::hash(format!("{queue} {label}").as_bytes());
    format!("RTR_{kind}_{hash:08X}")
}

/// Whether a router has made it, for a backlog or for messages in doubt.
pub fn is_side_queue(name: &str) -> bool {
    let hash = name.strip_prefix("RTR_B_").or(name.strip_prefix("RTR_D_"));
    hash.is_some_and(|hash| hash.len() == 8 && hash.bytes().all(|it| it.is_ascii_hexdigit()))
}

/// Each with another number, in case the first is taken.
pub fn backlog_queues(queue: &str, primary: &str) -> impl Iterator<Item = String> {
    (0..).map(move |number| side_queue('B', queue, &format!("{primary} {number}")))
}

pub fn doubt_queue(queue: &str, label: &str) -> String {
    side_queue('D', queue, label)
}

/// Zero if there is no such queue.
pub fn depth(hub: &Hub, queue: &str) -> iqr::Result<u64> {
    match hub.queue_info(queue) {
        Err(error) if error.kind() == iqr::ErrorKind::QueueNotFound => Ok(0),
        info => Ok(info?.depth),
    }
}

/// For what can be done without until the hub has room.
pub fn if_there_is_room(result: iqr::Result<()>) -> iqr::Result<bool> {
    match result {
        Err(error) if error.is_lack_of_room() => Ok(false),
        result => result.map(|()| true),
    }
}

#[derive(Clone, Copy)]
pub struct Ledger<'a> {
    pub hub: &'a Hub,
    /// The route's own.
    pub queue: &'a str,
}

impl Ledger<'_> {
    fn key(self, kind: &str, name: &str) -> String {
        format!("rtr/{kind} {} {name}", self.queue)
    }

    fn get(self, kind: &str, name: &str) -> iqr::Result<Option<Vec<u8>>> {
        self.hub.peek(self.key(kind, name).as_bytes())
    }

    /// Each value of a kind, with the name that it is under.
    fn all(self, kind: &str) -> iqr::Result<Vec<(String, Vec<u8>)>> {
        let prefix = self.key(kind, "");
        let entries = self.hub.entries(prefix.as_bytes())?.into_iter();
        Ok(entries
            .map(|(key, value)| (text(&key[prefix.len()..]), value))
            .collect())
    }

    /// On disk on return, whatever the hub's loss window. `None` removes a value.
    fn put(self, changes: &[(&str, &str, Option<&[u8]>)]) -> iqr::Result<()> {
        let mut transaction = self.hub.transaction();
        for &(kind, name, value) in changes {
            let key = self.key(kind, name);
            match value {
                Some(value) => transaction.set(key.as_bytes(), value)?,
                None => transaction.remove(key.as_bytes())?,
            }
        }
        transaction.commit()?;
        self.hub.sync()
    }

    pub fn mark_key(self, label: &str) -> String {
        self.key(MARK, label)
    }

    fn has(self, kind: &str, name: &str) -> iqr::Result<bool> {
        Ok(self.get(kind, name)?.is_some())
    }

    /// Each feed with each node that it has had.
    pub fn users(self) -> iqr::Result<Vec<(String, String)>> {
        let pair = |name: &str| {
            name.split_once(' ')
                .map(|(feed, label)| (feed.into(), label.into()))
        };
        Ok(self
            .all(USER)?
            .iter()
            .filter_map(|(name, _)| pair(name))
            .collect())
    }

    /// A hub that was full from the start has no record, and then only the primary is sent to.
    fn is_unrecorded(self, feed: &str, labels: &[String]) -> iqr::Result<bool> {
        let mut records = labels.iter().map(|label| self.has(USER, &on(feed, label)));
        records.try_fold(true, |none, has| Ok(none && !has?))
    }

    /// Done early, since by the time that a node answers the hub may be full.
    pub fn introduce(self, feed: &str, labels: &[String]) -> iqr::Result<()> {
        let has_sent_unrecorded =
            self.is_unrecorded(feed, labels)? && self.has(MARK, &labels[0])?;
        let names = Vec::from_iter(labels.iter().map(|label| on(feed, label)));
        let mut changes = Vec::new();
        for (rank, name) in names.iter().enumerate() {
            if !self.has(USER, name)? {
                let calm = (rank > 0 || !has_sent_unrecorded).then_some(&[][..]);
                changes.extend([(USER, &**name, Some(&[][..])), (CALM, name, calm)]);
            }
        }
        if !changes.is_empty() {
            if_there_is_room(self.put(&changes))?;
        }
        Ok(())
    }

    pub fn is_calm(self, feed: &str, label: &str) -> iqr::Result<bool> {
        let name = on(feed, label);
        Ok(self.has(CALM, &name)? || self.has(ARMED, &name)? && !self.has(BUSY, &name)?)
    }

    /// The one of a destination's nodes that may have messages from the head of `feed`.
    pub fn doubtful_node<'l>(
        self,
        feed: &str,
        labels: &'l [String],
    ) -> iqr::Result<Option<&'l String>> {
        for label in labels {
            if self.has(USER, &on(feed, label))? && !self.is_calm(feed, label)? {
                return Ok(Some(label));
            }
        }
        Ok(self.is_unrecorded(feed, labels)?.then(|| &labels[0]))
    }

    /// Before anything from `feed` is sent to the node.
    pub fn begin_sending(self, feed: &str, label: &str, labels: &[String]) -> iqr::Result<()> {
        let (name, present) = (on(feed, label), Some(&[][..]));
        match self.put(&[
            (USER, &name, present),
            (CALM, &name, None),
            (ARMED, &name, present),
            (BUSY, &name, present),
        ]) {
            Err(error) if !error.is_lack_of_room() => Err(error),
            Err(_) if self.has(USER, &name)? => {
                self.put(&[(CALM, &name, None), (ARMED, &name, None)])
            }
            Err(_) if label == labels[0] && self.is_unrecorded(feed, labels)? => Ok(()),
            result => result,
        }
    }

    /// Nothing on `feed` can be at the node.
    pub fn calm(self, feed: &str, label: &str) -> iqr::Result<()> {
        let (name, present) = (on(feed, label), Some(&[][..]));
        match self.put(&[
            (USER, &name, present),
            (CALM, &name, present),
            (ARMED, &name, None),
            (BUSY, &name, None),
        ]) {
            Err(error) if error.is_lack_of_room() && self.has(ARMED, &name)? => {
                self.put(&[(BUSY, &name, None)])
            }
            result => result,
        }
    }

    /// Each backlog, with the nodes that it is for.
    pub fn backlogs(self) -> iqr::Result<Vec<(String, Vec<String>)>> {
        let labels = |value: &[u8]| text(value).split_whitespace().map(Into::into).collect();
        Ok(self
            .all(BACKLOG)?
            .into_iter()
            .map(|(name, value)| (name, labels(&value)))
            .collect())
    }

    /// `None` forgets the backlog.
    pub fn assign_backlog(self, name: &str, labels: Option<&[String]>) -> iqr::Result<()> {
        let value = labels.map(|labels| labels.join(" ").into_bytes());
        if self.get(BACKLOG, name)? == value {
            return Ok(());
        }
        self.put(&[(BACKLOG, name, value.as_deref())])
    }

    pub fn stage_doubt(
        self,
        transaction: &mut Transaction,
        label: &str,
        doubt: &Doubt,
    ) -> iqr::Result<()> {
        let mut value = Vec::new();
        doubt.last.unwrap_or_default().encode(&mut value);
        value.extend(doubt.feed.bytes());
        transaction.set(self.key(DOUBT, label).as_bytes(), &value)
    }

    pub fn doubt(self, label: &str) -> iqr::Result<Option<Doubt>> {
        Ok(self.get(DOUBT, label)?.and_then(|value| {
            let mut fields = Decoder(&value);
            let last = Some(Position::decode(&mut fields)?).filter(|last| last.sequence != 0);
            Some(Doubt {
                last,
                feed: text(fields.0),
            })
        }))
    }

    pub fn partner(self, channel: &str) -> iqr::Result<Option<String>> {
        Ok(self.get(PARTNER, channel)?.as_deref().map(text))
    }

    pub fn set_partner(self, channel: &str, partner: &str) -> iqr::Result<()> {
        self.put(&[(PARTNER, channel, Some(partner.as_bytes()))])
    }

    pub fn stop(self, label: &str, theirs: Mark, bars_others: bool) -> iqr::Result<()> {
        let (mark, bar) = (theirs.to_bytes(), bars_others.then_some(&[][..]));
        self.put(&[
            (STOP, label, Some(&mark)),
            (BAR, label, bar),
            (GO, label, None),
        ])
    }

    pub fn is_stopped(self, label: &str) -> iqr::Result<bool> {
        self.has(STOP, label)
    }

    pub fn bars_others(self, label: &str) -> iqr::Result<bool> {
        self.has(BAR, label)
    }

    /// Gives the nodes. A bar stays until its node has taken what it has had off the feed.
    pub fn accept_stops(self) -> iqr::Result<Vec<String>> {
        let accept = |(label, mark): (String, Vec<u8>)| {
            self.put(&[(STOP, &label, None), (GO, &label, Some(&mark))])?;
            Ok(label)
        };
        self.all(STOP)?.into_iter().map(accept).collect()
    }

    /// The operator's word counts only for the mark that the route stopped at.
    pub fn is_accepted(self, label: &str, theirs: Mark) -> iqr::Result<bool> {
        Ok(self.get(GO, label)? == Some(theirs.to_bytes()))
    }

    pub fn forget_stop(self, label: &str) -> iqr::Result<()> {
        if !self.has(STOP, label)? && !self.has(GO, label)? {
            return Ok(());
        }
        self.put(&[(STOP, label, None), (BAR, label, None), (GO, label, None)])
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
