//! Store and forward: recoverable messages wait in their sender's group for a queue that is not there.

use super::failure::Outcome;
use super::group::{Address, Group, GroupId};
use super::journals::add_journal;
use super::letter::{Keeping, Letter};
use super::post::{Post, Route};
use super::sending::is_served_here;
use super::tables::Status;
use crate::ErrorKind;
use crate::codec::Decoder;
use crate::hub::{Location, Message, Outgoing, Reader, Select, Writer};
use crate::vms::failure;

/// Lists the addresses that a group has stored messages for.
const STORED_PREFIX: &str = "dmq/stored/";
const BATCH_MESSAGES: usize = 256;
const BATCH_BYTES: usize = 4 << 20;

fn store_name(target: Address) -> String {
    format!("SAF_{}_{}", target.group, target.queue)
}

/// The same messages at the head of a queue always make the same batch, or the start of one.
fn next_batch(store: &mut Reader) -> crate::Result<Vec<Message>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while batch.len() < BATCH_MESSAGES
        && bytes < BATCH_BYTES
        && let Some(message) = store.hold_with(&Select::FIRST, |found| found.to_message())?
    {
        bytes += message.body.len();
        batch.push(message);
    }
    Ok(batch)
}

/// Tells how many messages arrived, or `None` if the store is empty. The target's hub commits a batch
/// together with its last sequence number, so one that comes again after a death is recognised.
fn forward_batch(
    home: &Group,
    store: &mut Reader,
    route: &Route,
    target: Address,
) -> crate::Result<Option<u64>> {
    let batch = next_batch(store)?;
    let letters = Vec::from_iter(batch.iter().map(|message| Letter::of(message, target)));
    if letters.is_empty() {
        return Ok(None);
    }
    let key = format!("dmq/forwarded/{}/{}", home.id.group, target.queue).into_bytes();
    let mark = route.group.hub.peek(&key)?;
    let is_marked =
        |letter: &Letter<'_>| mark.as_deref() == Some(&letter.envelope.id.to_le_bytes());
    let start = letters.iter().position(is_marked).map_or(0, |at| at + 1);
    let arrive = |end: usize| {
        let mut arrival = route.group.hub.transaction();
        for letter in &letters[start..end] {
            letter.stage(&mut arrival, &route.writer, Keeping::Journaled)?;
        }
        arrival.set(&key, &letters[end - 1].envelope.id.to_le_bytes())?;
        arrival.commit()
    };
    // A small or crowded hub gets as many as it has room for.
    let mut end = letters.len();
    while let Err(error) = arrive(end) {
        if end <= start + 1 || !error.is_lack_of_room() {
            return Err(error);
        }
        end = start.midpoint(end);
    }
    // Both hubs sync, whatever their loss windows, since the mark covers one batch only.
    route.group.hub.sync()?;

    let mut departure = home.hub.transaction();
    for message in &batch[..end] {
        departure.acknowledge(store, message.header.sequence)?;
    }
    departure.commit()?;
    home.hub.sync()?;
    batch[end..]
        .iter()
        .try_for_each(|message| store.put_back(message.header.sequence))?;
    Ok(Some((end - start) as u64))
}

/// The same for a group on another host, whose link is a queue of the store's own hub.
fn pass_batch_on(home: &Group, store: &mut Reader, link: &Writer) -> crate::Result<Option<u64>> {
    let (batch, mut transaction) = (next_batch(store)?, home.hub.transaction());
    for message in &batch {
        let copy = Outgoing {
            beyond_limits: true,
            ..message.to_outgoing()
        };
        transaction.write(link, &copy)?;
        transaction.acknowledge(store, message.header.sequence)?;
    }
    transaction.commit()?;
    Ok(Some(batch.len() as u64).filter(|&count| count > 0))
}

impl Post {
    /// Nothing is stored for a temporary queue, a server or a stream, since it would never be forwarded.
    pub fn may_become_permanent(&mut self, target: Address) -> bool {
        let profile = self
            .group(target.group)
            .ok()
            .and_then(|group| group.profile().ok());
        !is_served_here(target.queue)
            && profile.is_none_or(|profile| target.queue < profile.first_temporary)
    }

    pub fn store_for_forwarding(&mut self, letter: &Letter<'_>) -> Outcome<()> {
        let (target, hub) = (letter.envelope.target, &self.home.hub);
        let (name, key) = (store_name(target), format!("{STORED_PREFIX}{target}"));
        if hub.peek(key.as_bytes())?.is_none() {
            let mut transaction = hub.transaction();
            transaction.set(key.as_bytes(), &target.all().to_le_bytes())?;
            transaction.commit()?;
        }
        add_journal(
            &self.home,
            &name,
            &format!("Waiting to be forwarded to {target}"),
        )?;
        self.staging
            .write(&hub.writer(&name)?, letter, Keeping::Journaled)?;
        self.staging.note_stored(target);
        // The target may have come into being, and been given all that was stored, just before this.
        self.disconnect(target);
        self.catch_up(target);
        Ok(())
    }

    /// Forwards what is stored for a queue. False if that queue exists and some is left.
    pub fn catch_up(&mut self, target: Address) -> bool {
        if self.staging.has_stored_for(target) {
            return false;
        }
        if let Some(link) = self.link(target.group) {
            if link.caught_up.contains(&target.queue) {
                return true;
            }
            let is_caught_up = self.forward(target).is_ok();
            if let Some(link) = self.link(target.group).filter(|_| is_caught_up) {
                link.caught_up.insert(target.queue);
            }
            return is_caught_up;
        }
        if !self
            .route(target)
            .is_ok_and(|route| !route.is_caught_up && !route.is_temporary())
        {
            return true;
        }
        let is_caught_up = self.forward(target).is_ok();
        if let Ok(route) = self.route(target) {
            route.is_caught_up = is_caught_up;
        }
        is_caught_up
    }

    fn stored_for(&self, target: Address) -> Outcome<u64> {
        match self.home.hub.queue_info(&store_name(target)) {
            Err(error) if error.kind() == ErrorKind::QueueNotFound => Ok(0),
            store => Ok(store?.depth),
        }
    }

    /// Tells how many messages were delivered. One process forwards at a time, so it looks again
    /// after letting go: another may have stored a message and found it at work.
    fn forward(&mut self, target: Address) -> Outcome<u64> {
        let (home, mut forwarded) = (self.home.clone(), 0);
        while self.stored_for(target)? > 0 {
            if let Some(link) = self.link(target.group) {
                let mut store = home.hub.reader(&store_name(target))?;
                while let Some(count) = pass_batch_on(&home, &mut store, &link.writer)? {
                    forwarded += count;
                }
                continue;
            }
            let route = self.route(target)?;
            if route.is_temporary() {
                return Err(Status::NO_DQF);
            }
            let mut store = home.hub.reader(&store_name(target))?;
            while let Some(count) = forward_batch(&home, &mut store, route, target)? {
                forwarded += count;
            }
        }
        Ok(forwarded)
    }

    /// What cannot be delivered yet stays stored.
    pub fn forward_all(&mut self) -> crate::Result<Forwarded> {
        let decode = |mut fields: Decoder<'_>| Address::decode(&mut fields);
        let mut forwarded = Forwarded::default();
        for target in self.home.all(STORED_PREFIX, decode)? {
            match self.forward(target) {
                Ok(count) => forwarded.messages += count,
                // The queue is not there yet, or another process is forwarding to it.
                Err(Status::NOLINK | Status::NOTACTIVE | Status::NO_DQF | Status::DECLARED) => {}
                Err(_) => {
                    let cause = failure::detail();
                    forwarded.refusals.push(format!(
                        "group {} still has messages for queue {target}: {cause}",
                        self.home.id.group
                    ));
                }
            }
        }
        Ok(forwarded)
    }
}

#[derive(Debug, Default)]
pub struct Forwarded {
    pub messages: u64,
    /// A sentence for each queue that exists and did not take all of its messages.
    pub refusals: Vec<String>,
}

/// Delivers what the groups of a bus have stored for queues that exist now. A group that cannot
/// be attached is passed over.
pub fn forward_stored(location: &Location, bus: u16) -> crate::Result<Forwarded> {
    let ids = GroupId::all_on(location, bus)?.into_iter();
    let mut all = Forwarded::default();
    for group in ids.filter_map(|id| Group::attach(location, id).ok()) {
        let Forwarded { messages, refusals } = Post::new(location.clone(), group).forward_all()?;
        all.messages += messages;
        all.refusals.extend(refusals);
    }
    Ok(all)
}
