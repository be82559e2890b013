//! A record queue in the server's hub.
//!
//! A record that is acknowledged moves to the queue's history, a volatile queue whose limits are the bound.
//! A restart moves nothing back: it sets a cursor into the history, and reads come from there until that runs out.

use super::open_string::{EmptyAction, check_name};
use crate::ErrorKind;
use crate::codec::{Decoder, Encoder};
use crate::hub::{Browser, Message, QueueConfig, Reader, Select, Writer};
use crate::service::{Disposal, Endpoint, Fault, Host, Hosted, Rc, Result, Taken, Wait};

/// The bound on each queue's history. With `None` a history keeps the limit that it has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct History {
    pub records: Option<u64>,
    pub bytes: Option<u64>,
}

impl History {
    const USUAL_RECORDS: u64 = 100_000;
    const USUAL_BYTES: u64 = 64 << 20;

    fn apply(self, config: &mut QueueConfig) {
        config.max_messages = self.records.unwrap_or(config.max_messages);
        config.max_bytes = self.bytes.unwrap_or(config.max_bytes);
    }
}

fn history_of(name: &str) -> String {
    format!("{name}/history")
}

/// Makes the queue and its history, or whichever is missing.
fn provide(host: &Host, name: &str, bound: History) -> Result<Hosted> {
    check_name(name)?;
    let (hub, history) = (&host.hub, history_of(name));
    let journaled = |description: &str| QueueConfig {
        description: description.into(),
        journaled: true,
        ..QueueConfig::default()
    };
    let has_history = host.has_queue(&history)?;
    if !host.has_queue(name)? {
        host.check_room_for(1 + usize::from(!has_history))?;
        hub.add_queue(name, &journaled("recio records"))?;
    }
    if !has_history {
        let mut config = QueueConfig {
            volatile: true,
            max_messages: History::USUAL_RECORDS,
            max_bytes: History::USUAL_BYTES,
            ..journaled("recio records that have been read")
        };
        bound.apply(&mut config);
        hub.add_queue(&history, &config)?;
    }
    let before = hub.queue_info(&history)?.config;
    let mut after = before.clone();
    bound.apply(&mut after);
    if after != before {
        hub.modify_queue(&history, |config| bound.apply(config))?;
    }
    Hosted::find(host, name)
}

fn wrong_way<T>() -> Result<T> {
    Err(Fault::invalid("the queue was not opened for that"))
}

struct Enqueuer {
    queue: Hosted,
    writer: Writer,
}

pub fn serve_enqueue(host: &Host, name: &str, bound: History) -> Result<Box<dyn Endpoint>> {
    let queue = provide(host, name, bound)?;
    let writer = host.hub.writer(name)?;
    Ok(Box::new(Enqueuer { queue, writer }))
}

impl Endpoint for Enqueuer {
    fn put(&mut self, body: &[u8]) -> Result<()> {
        self.queue.write(&self.writer, 0, body).map_err(|error| {
            let is_hub_full = error.is_lack_of_room();
            let mut fault = Fault::from(error);
            // The queue itself may well be empty.
            if is_hub_full {
                fault.text += "; histories take room too, and iqr purge NAME/history frees it";
            }
            fault
        })
    }

    fn take(&mut self, _: &Wait<'_>) -> Result<Option<Taken>> {
        wrong_way()
    }

    fn acknowledge(&mut self) -> Result<()> {
        wrong_way()
    }

    fn check(&mut self) -> Result<()> {
        Ok(self.queue.check()?)
    }

    fn close(self: Box<Self>, _: Disposal) -> Result<()> {
        Ok(())
    }
}

enum Held {
    Fresh(Message),
    /// With its sequence number in the history.
    Replayed(u64),
}

struct Dequeuer {
    queue: Hosted,
    reader: Reader,
    history: Hosted,
    recorder: Writer,
    replayer: Browser,
    restarts: bool,
    is_replaying: bool,
    has_stored_cursor: bool,
    held: Option<Held>,
}

fn cursor_key(name: &str) -> Vec<u8> {
    format!("recio/cursor/{name}").into_bytes()
}

pub fn serve_dequeue(
    host: &Host,
    name: &str,
    terms: &str,
    bound: History,
) -> Result<Box<dyn Endpoint>> {
    let (hub, action) = (&host.hub, EmptyAction::parse(terms)?);
    let queue = provide(host, name, bound)?;
    let reader = hub
        .exclusive_reader(name)
        .map_err(|error| match error.kind() {
            ErrorKind::TooManyReaders => {
                let text = format!("queue {name} has a reader, and only one may dequeue at a time");
                Fault::new(Rc::Busy, text)
            }
            _ => error.into(),
        })?;
    let history = Hosted::find(host, &history_of(name))?;
    let stored = hub.get(&cursor_key(name))?;
    let cursor = stored.as_ref().and_then(|bytes| {
        let mut fields = Decoder(bytes);
        fields.u64().filter(|&id| id == history.id)?;
        fields.u64()
    });
    let mut replayer = hub.browser(&history.name)?;
    replayer.seek(cursor.unwrap_or(0));
    Ok(Box::new(Dequeuer {
        recorder: hub.writer(&history.name)?,
        queue,
        reader,
        history,
        replayer,
        restarts: action == EmptyAction::Restart,
        is_replaying: cursor.is_some(),
        has_stored_cursor: stored.is_some(),
        held: None,
    }))
}

impl Dequeuer {
    fn replay(&mut self) -> crate::Result<Option<Taken>> {
        let taken = self.replayer.next_with(|found| self.history.copy(found))?;
        self.is_replaying = taken.is_some();
        self.held = taken
            .as_ref()
            .map(|it| Held::Replayed(it.position.sequence));
        Ok(taken)
    }

    fn next(&mut self) -> crate::Result<Option<Taken>> {
        self.queue.check()?;
        self.history.check()?;
        if self.is_replaying
            && let Some(taken) = self.replay()?
        {
            return Ok(Some(taken));
        }
        if let Some(taken) = self
            .reader
            .hold_with(&Select::FIRST, |found| self.queue.copy(found))?
        {
            self.held = Some(Held::Fresh(taken.message.clone()));
            return Ok(Some(taken));
        }
        if !self.restarts {
            return Ok(None);
        }
        self.replayer.seek(0);
        self.replay()
    }

    fn retire(&mut self, record: &Message) -> crate::Result<()> {
        let (hub, sequence) = (&self.queue.host.hub, record.header.sequence);
        let mut transaction = hub.transaction();
        transaction.acknowledge(&mut self.reader, sequence)?;
        // Or it would go on into what is recorded now.
        if self.has_stored_cursor {
            transaction.remove(&cursor_key(&self.queue.name))?;
        }
        let recorded = transaction.write(&self.recorder, &record.to_outgoing());
        match recorded.and_then(|()| transaction.commit()) {
            Ok(()) => self.has_stored_cursor = false,
            // A reader must always be able to drain, so the history goes without.
            Err(error)
                if error.is_lack_of_room()
                    || matches!(
                        error.kind(),
                        ErrorKind::QueueFull | ErrorKind::MessageTooLarge
                    ) =>
            {
                transaction.roll_back()?;
                self.reader.hold_with(&Select::FIRST, |_| Ok(()))?;
                self.reader.acknowledge(sequence)?;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

impl Endpoint for Dequeuer {
    fn put(&mut self, _: &[u8]) -> Result<()> {
        wrong_way()
    }

    fn take(&mut self, wait: &Wait<'_>) -> Result<Option<Taken>> {
        if self.held.is_some() {
            return Err(Fault::invalid("the last record has not been acknowledged"));
        }
        wait.on(&self.reader.watch(), || self.next())
    }

    fn acknowledge(&mut self) -> Result<()> {
        match self.held.take() {
            Some(Held::Fresh(record)) => Ok(self.retire(&record)?),
            Some(Held::Replayed(sequence)) => {
                let (mut transaction, mut cursor) = (self.queue.host.hub.transaction(), Vec::new());
                cursor.u64(self.history.id).u64(sequence + 1);
                transaction.set(&cursor_key(&self.queue.name), &cursor)?;
                self.has_stored_cursor = true;
                match transaction.commit() {
                    // The replay goes on, and only a later reader would repeat some of it.
                    Err(error) if error.is_lack_of_room() => Ok(()),
                    committed => Ok(committed?),
                }
            }
            None => Err(Fault::invalid("no record is held")),
        }
    }

    fn check(&mut self) -> Result<()> {
        Ok(self.queue.check().and_then(|()| self.history.check())?)
    }

    fn close(self: Box<Self>, _: Disposal) -> Result<()> {
        Ok(())
    }
}
