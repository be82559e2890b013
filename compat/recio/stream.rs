//! A program's open queue.

use super::{EmptyAction, Method, OpenString};
use crate::service::{Disposal, Endpoint, Fault, Remote, Result, next_on};
use crate::wire::Purpose;

/// Dropping it leaves the last record on the queue, unless that was acknowledged.
pub struct RecordStream {
    remote: Remote,
    method: Method,
    state: State,
}

enum State {
    Idle,
    /// The program has not had it yet.
    Fetched(Vec<u8>),
    /// The program has had it, and the server still holds it.
    Delivered,
}

impl RecordStream {
    pub fn open(open: &OpenString) -> Result<Self> {
        let (purpose, terms) = match open.method {
            Method::Enqueue => (Purpose::Enqueue, ""),
            Method::Dequeue(action) => (Purpose::Dequeue, action.name()),
        };
        let terms = [terms, terms].map(String::from);
        Ok(Self {
            remote: Remote::open(&open.server, purpose, &open.queue, terms)?,
            method: open.method,
            state: State::Idle,
        })
    }

    /// It is on the server's disk on return.
    pub fn write(&mut self, record: &[u8]) -> Result<()> {
        match self.method {
            Method::Enqueue => self.remote.put(record),
            Method::Dequeue(_) => Err(Fault::invalid("the stream was opened to dequeue")),
        }
    }

    /// Acknowledges the last record, and shows the next; `None` at the end of the file. If `deliver` fails, the next
    /// read shows the same one. It is given `None` for the record of no length that stands for an empty queue.
    pub fn read<T, E: From<Fault>>(
        &mut self,
        deliver: impl FnOnce(Option<&[u8]>) -> std::result::Result<T, E>,
    ) -> std::result::Result<Option<T>, E> {
        let Method::Dequeue(action) = self.method else {
            return Err(Fault::invalid("the stream was opened to enqueue").into());
        };
        self.acknowledge()?;
        let waits = matches!(action, EmptyAction::Block | EmptyAction::Restart);
        if matches!(self.state, State::Idle)
            && let Some(taken) = next_on(&mut self.remote, waits)?
        {
            self.state = State::Fetched(taken.message.body);
        }
        match &self.state {
            State::Fetched(record) => {
                let value = deliver(Some(record))?;
                self.state = State::Delivered;
                Ok(Some(value))
            }
            _ if action == EmptyAction::ZeroLength => deliver(None).map(Some),
            _ => Ok(None),
        }
    }

    /// Takes the last record that was delivered off the queue.
    pub fn acknowledge(&mut self) -> Result<()> {
        if matches!(self.state, State::Delivered) {
            self.remote.acknowledge()?;
            self.state = State::Idle;
        }
        Ok(())
    }

    pub fn close(mut self) -> Result<()> {
        let acknowledged = self.acknowledge();
        self.abandon().and(acknowledged)
    }

    /// Closes, and leaves the last record for the next reader.
    pub fn abandon(self) -> Result<()> {
        Box::new(self.remote).close(Disposal::Usual)
    }
}
