//! Connects to a destination's node, and waits for its answer.

use std::time::{Duration, Instant};

use super::hop::Trouble;
use crate::router::config::{Destination, Node};
use crate::router::net::{self, Call, Link};
use crate::router::server::Router;
use crate::router::wire::{Frame, OUT_OF_TURN, Open, Opened, Purpose, VERSION};
use crate::serving::halt::Halt;

/// The peer may have a hub to recover first.
pub const ANSWER_TIME: Duration = Duration::from_secs(120);

pub struct Caller<'a> {
    pub router: &'a Router,
    pub destination: &'a Destination,
    pub purpose: Purpose,
    pub stream: String,
    pub halt: &'a Halt,
}

impl Caller<'_> {
    /// `None` if it is asked to halt.
    pub fn call(&self, node: &Node, patience: Duration) -> Result<Option<(Link, Opened)>, Trouble> {
        let (settings, halt) = (self.router.settings(), self.halt);
        let call = Call {
            node: node.clone(),
            tls: settings.tls.clone().filter(|_| self.destination.tls),
            frame_bytes: 0,
            open: Open {
                version: VERSION,
                purpose: self.purpose,
                is_impatient: false,
                heartbeat: settings.config.heartbeat,
                node: settings.node.clone(),
                queue: self.destination.queue.clone(),
                stream: self.stream.clone(),
                terms: String::new(),
            },
        };
        // The file has lost its certificate, and this route is about to be replaced.
        if self.destination.tls && call.tls.is_none() {
            return Err(Trouble::Lost("there is no certificate".into()));
        }
        let mut link = net::dial(&self.router.runtime, call, halt.waiter.clone());
        let deadline = Instant::now() + patience;
        halt.sleep(Some(deadline), || halt.is_asked() || link.has_news());
        if halt.is_asked() {
            return Ok(None);
        }
        let received = link
            .receive()?
            .ok_or_else(|| Trouble::Lost("the peer does not answer".into()))?;
        match received.frame()? {
            Frame::Opened(answer) if answer.version == VERSION => Ok(Some((link, answer))),
            Frame::Refused(refusal) => Err(Trouble::Refused(refusal)),
            _ => Err(Trouble::Lost(OUT_OF_TURN.into())),
        }
    }
}
