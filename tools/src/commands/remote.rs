//! A utility's connection to a router.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueHint};
use iqr::hub::Message;
use iqr::vms::logical;
use iqr::{Error, ErrorKind};
use serde_json::Value;

use crate::dump::Letter;
use crate::failure::{Failure, Outcome, Status};
use crate::router::config::{Node, TlsFiles, USUAL_HEARTBEAT, USUAL_PORT};
use crate::router::net::tls::Credentials;
use crate::router::net::{self, Call, Fault, Link, Received};
use crate::router::server::{host_name, node_name};
use crate::router::wire::{
    Carried, Code, Frame, OUT_OF_TURN, Open, Purpose, Refusal, VERSION, frame_bytes_for,
};
use crate::serving::halt::Halt;

#[derive(Args)]
pub struct Certificate {
    /// Use TLS, with this file from iqr certificates [default: $IQR_CERTIFICATE]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    certificate: Option<PathBuf>,
}

#[derive(Args)]
pub struct RemoteHost {
    /// Use the queue through the router on this host
    #[arg(long, value_name = "HOST[:PORT]", conflicts_with = "hub", value_parser = node)]
    pub node: Option<Node>,
    #[command(flatten)]
    pub certificate: Certificate,
}

pub fn node(text: &str) -> Result<Node, String> {
    // DECnet's way to write a node.
    Node::parse(
        text.strip_suffix("::")
            .filter(|it| !it.contains(':'))
            .unwrap_or(text),
        USUAL_PORT,
    )
}

impl Certificate {
    pub fn load(&self) -> Outcome<Option<Arc<Credentials>>> {
        let from_environment = || logical::translate(b"IQR$CERTIFICATE").map(PathBuf::from);
        let files = self
            .certificate
            .clone()
            .or_else(from_environment)
            .map(TlsFiles::all_in);
        let loaded = files.as_ref().map(Credentials::load).transpose();
        let loaded = loaded.map_err(|cause| Failure::new(Status::Failed, cause))?;
        Ok(loaded.map(Arc::new))
    }
}

impl RemoteHost {
    /// `None` for a queue on this host.
    pub fn connect(&self, purpose: Purpose, queue: &str) -> Outcome<Option<Client>> {
        let Some(node) = &self.node else {
            return match self.certificate.certificate {
                Some(_) => Err(Failure::usage("/CERTIFICATE needs /NODE")),
                None => Ok(None),
            };
        };
        let queue = iqr::vms::name::queue(queue)?;
        if queue.contains(' ') {
            return Err(Failure::usage(
                "a router has no queue with a blank in its name",
            ));
        }
        Client::connect(node, self.certificate.load()?, purpose, queue).map(Some)
    }
}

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
        let wait = std::time::Duration::from_secs(if waits { 3600 } else { 0 });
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
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(2);
        self.halt
            .sleep(Some(deadline), || self.link.fault().is_some());
    }
}
