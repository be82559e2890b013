//! What a route keeps in its hub. `docs/format.md` lists the keys.

use iqr::hub::{Hub, Transaction};

use crate::router::config::Node;
use crate::router::mark::Mark;

/// A node's mark.
const MARK: &str = "out";
/// For each queue that feeds a destination, the node that was sent to last.
const USER: &str = "user";
/// Present while that node has confirmed all that it may have. A full hub can still remove a value.
const CALM: &str = "calm";
/// The queue that a node's messages in doubt were taken from.
const DOUBT: &str = "doubt";
/// The mark with which a node disagrees; and the same once the operator has accepted it.
const STOP: &str = "stop";
const GO: &str = "go";

/// Names a node and its queue within a route.
pub fn label(node: &Node, remote_queue: &str) -> String {
    format!("{node}/{remote_queue}")
}

/// A name that the utilities accept, which has at most 16 characters.
fn side_queue(kind: char, queue: &str, label: &str) -> String {
    let hash = crc32fast::hash(format!("{queue} {label}").as_bytes());
    format!("RTR_{kind}_{hash:08X}")
}

pub fn backlog_queue(queue: &str, primary: &str) -> String {
    side_queue('B', queue, primary)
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

    /// Each queue that has fed a destination, with the node that was sent to last.
    pub fn users(self) -> iqr::Result<Vec<(String, String)>> {
        let users = self.all(USER)?.into_iter();
        Ok(users.map(|(feed, label)| (feed, text(&label))).collect())
    }

    /// Done early, since by the time that a node answers the hub may be full.
    pub fn introduce(self, feed: &str, primary: &str) -> iqr::Result<()> {
        if self.get(USER, feed)?.is_none() {
            let changes = [
                (USER, feed, Some(primary.as_bytes())),
                (CALM, feed, Some(&[][..])),
            ];
            if_there_is_room(self.put(&changes))?;
        }
        Ok(())
    }

    /// The node that may have messages from the head of `feed`. With no record, that is the primary.
    pub fn doubtful_node(self, feed: &str, primary: &str) -> iqr::Result<Option<String>> {
        if self.get(CALM, feed)?.is_some() {
            return Ok(None);
        }
        Ok(Some(
            self.get(USER, feed)?
                .map_or(primary.into(), |label| text(&label)),
        ))
    }

    /// Before anything from `feed` is sent to the node.
    pub fn begin_sending(self, feed: &str, label: &str, primary: &str) -> iqr::Result<()> {
        let (user, stir) = (self.get(USER, feed)?, (CALM, feed, None));
        if user.as_deref() == Some(label.as_bytes()) {
            return self.put(&[stir]);
        }
        match self.put(&[(USER, feed, Some(label.as_bytes())), stir]) {
            Err(error) if error.is_lack_of_room() && user.is_none() && label == primary => Ok(()),
            result => result,
        }
    }

    /// Nothing on `feed` can be at any node.
    pub fn calm(self, feed: &str) -> iqr::Result<()> {
        self.put(&[(CALM, feed, Some(&[]))])
    }

    pub fn stage_doubt(
        self,
        transaction: &mut Transaction,
        label: &str,
        feed: &str,
    ) -> iqr::Result<()> {
        transaction.set(self.key(DOUBT, label).as_bytes(), feed.as_bytes())
    }

    /// Each node that has had messages in doubt, with the queue that they came from.
    pub fn doubts(self) -> iqr::Result<Vec<(String, String)>> {
        let doubts = self.all(DOUBT)?.into_iter();
        Ok(doubts.map(|(label, feed)| (label, text(&feed))).collect())
    }

    pub fn stop(self, label: &str, theirs: Mark) -> iqr::Result<()> {
        self.put(&[(STOP, label, Some(&theirs.to_bytes())), (GO, label, None)])
    }

    pub fn is_resumed(self, label: &str) -> bool {
        self.get(GO, label).is_ok_and(|mark| mark.is_some())
    }

    /// The operator's word counts only for the mark that the route stopped at.
    pub fn is_accepted(self, label: &str, theirs: Mark) -> iqr::Result<bool> {
        Ok(self.get(GO, label)? == Some(theirs.to_bytes()))
    }

    pub fn forget_stop(self, label: &str) -> iqr::Result<()> {
        if self.get(STOP, label)?.or(self.get(GO, label)?).is_none() {
            return Ok(());
        }
        self.put(&[(STOP, label, None), (GO, label, None)])
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Lets a stopped route go on from where its nodes are. Gives those nodes.
pub fn resume(hub: &Hub, queue: &str) -> iqr::Result<Vec<String>> {
    let ledger = Ledger { hub, queue };
    let accept = |(label, mark): (String, Vec<u8>)| {
        ledger.put(&[(STOP, &label, None), (GO, &label, Some(&mark))])?;
        Ok(label)
    };
    ledger.all(STOP)?.into_iter().map(accept).collect()
}
