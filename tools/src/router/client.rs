//! A utility's connection to a router.

use std::sync::Arc;
use std::time::{Duration, Instant};

use iqr::hub::Message;
use iqr::{Error, ErrorKind};
use serde_json::Value;

use super::config::{Node, USUAL_HEARTBEAT};
use super::net::tls::Credentials;
use super::net::{self, Call, Fault, Link, Received};
use super::wire::{
    Carried, Code, Frame, OUT_OF_TURN, Open, Purpose, Refusal, VERSION, frame_bytes_for, host_name,
    node_name,
};
use crate::dump::Letter;
use crate::failure::{Failure, Outcome, Status};
use crate::serving::halt::Halt;

pub struct Client {
    node: Node,
    halt: Halt,
    link: Link,
    pub max_body_bytes: u64,
}

fn refused(node: &Node, Refusal { code, text }: Refusal) -> Failure {
    let kind = match code {
        Code::NotAllowed => return Failure::new(Status::NoPermission, format!("{node}: {text}")),
        Code::NoQueue => ErrorKind::QueueNotFound,
        Code::Full => ErrorKind::QueueFull,
        Code::TooLong => ErrorKind::MessageTooLarge,
        Code::Busy => return Failure::new(Status::FullOrInUse, format!("{node}: {text}")),
        _ => return Failure::new(Status::Failed, format!("{node}: {text}")),
    };
    Failure {
        // The hints are for this host's queues.
        hint: None,
        ..Error::new(kind, format!("{node}: {text}")).into()
    }
}

impl Client {
    pub fn connect(
        node: &Node,
        tls: Option<Arc<Credentials>>,
        purpose: Purpose,
        queue: String,
    ) -> Outcome<Self> {
        let runtime = net::start().map_err(|cause| Failure::io("start a thread", &cause))?;
        let certified = tls.as_ref().and_then(|tls| tls.name.as_deref());
        let open = Open {
            version: VERSION,
            purpose,
            is_impatient: true,
            heartbeat: USUAL_HEARTBEAT,
            node: certified.map_or_else(host_name, node_name),
            queue,
            stream: String::new(),
            terms: String::new(),
        };
        let halt = Halt::default();
        let call = Call {
            node: node.clone(),
            tls,
            open,
            frame_bytes: frame_bytes_for(iqr::hub::MAX_BODY_BYTES),
        };
        let link = net::dial(&runtime, call, halt.waiter.clone());

        let mut client = Self {
            node: node.clone(),
            halt,
            link,
            max_body_bytes: 0,
        };
        client.max_body_bytes = client.answer("", |frame| match frame {
            Frame::Opened(opened) if opened.version == VERSION => {
                Some(opened.max_body_bytes.into())
            }
            _ => None,
        })?;
        Ok(client)
    }

    fn receive(&mut self) -> Result<Received, Fault> {
        loop {
            self.halt.sleep(None, || self.link.has_news());
            if let Some(received) = self.link.receive()? {
                return Ok(received);
            }
        }
    }

    /// `doubt` says what is unknown if the link fails now.
    fn answer<T>(&mut self, doubt: &str, read: impl FnOnce(Frame<'_>) -> Option<T>) -> Outcome<T> {
        let (received, node) = (self.receive(), &self.node);
        let lost = |cause: &str| Failure::new(Status::Failed, format!("{node}: {cause}{doubt}"));
        let received = received.map_err(|fault| lost(fault.text()))?;
        match received.frame().map_err(|fault| lost(fault.text()))? {
            Frame::Refused(refusal) => Err(refused(node, refusal)),
            frame => read(frame).ok_or_else(|| lost(OUT_OF_TURN)),
        }
    }

    fn await_confirmation(&mut self, doubt: &str) -> Outcome {
        self.answer(doubt, |frame| (frame == Frame::Confirm(1)).then_some(()))
    }

    pub fn write(&mut self, letter: &Letter) -> Outcome {
        let body = &letter.body;
        if body.len() as u64 > self.max_body_bytes {
            let text = format!(
                "the message has {} bytes; the limit is {}",
                body.len(),
                self.max_body_bytes
            );
            return Err(refused(&self.node, Refusal::new(Code::TooLong, text)));
        }
        let message = Carried {
            priority: letter.priority,
            is_durable: letter.durable,
            is_pinned: letter.pinned,
            properties: &letter.properties,
            ..Carried::of_client(body)
        };
        self.link.send_bytes(message.to_frame());
        self.await_confirmation("; the message may or may not be on the queue")
    }

    /// It stays held until it is acknowledged, or the connection ends.
    pub fn fetch(&mut self, waits: bool) -> Outcome<Option<Message>> {
        let wait = Duration::from_secs(if waits { 3600 } else { 0 });
        loop {
            self.link.send(&Frame::Fetch { count: 1, wait });
            let fetched = self.answer("", |frame| {
                let (Frame::Batch(batch), mut messages) = (frame, Vec::new()) else {
                    return None;
                };
                batch.unpack(&mut messages).ok()?;
                Some(messages.first().map(Carried::to_message))
            })?;
            if fetched.is_some() || !waits {
                return Ok(fetched);
            }
        }
    }

    /// The oldest that is held.
    pub fn acknowledge(&mut self) -> Outcome {
        self.link.send(&Frame::Confirm(1));
        self.await_confirmation("; the last message may come again")
    }

    pub fn status(&mut self) -> Outcome<Value> {
        self.answer("", |frame| match frame {
            Frame::Status(json) => serde_json::from_slice(json).ok(),
            _ => None,
        })
    }
}

impl Drop for Client {
    /// Once the router has closed too, it has let go of the queue, so the next command can have it.
    fn drop(&mut self) {
        self.link.finish();
        let deadline = Instant::now() + Duration::from_secs(2);
        self.halt
            .sleep(Some(deadline), || self.link.fault().is_some());
    }
}
