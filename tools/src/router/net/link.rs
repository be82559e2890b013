//! A connection, as a thread that may block sees it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use iqr::hub::Waiter;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::{OwnedSemaphorePermit, SemaphorePermit};

use crate::router::wire::{Code, Frame, Refusal};

/// With more than this unsent, a link's thread makes no more.
const UNSENT_BYTES: usize = 1 << 20;

/// Why a connection is of no more use.
#[derive(Debug, Clone)]
pub enum Fault {
    /// In good order, between two frames.
    Closed,
    Broken(String),
    /// The peer broke the rules, and may be told so.
    Offence(Refusal),
}

impl Fault {
    pub fn offence(text: impl Into<String>) -> Self {
        Self::Offence(Refusal::new(Code::Protocol, text))
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Closed => "the peer closed the connection",
            Self::Broken(text) | Self::Offence(Refusal { text, .. }) => text,
        }
    }
}

/// A frame whose checksum is right. Its room is free again when it is dropped.
pub struct Received {
    pub(super) kind: u8,
    pub(super) payload: Vec<u8>,
    pub(super) _room: (OwnedSemaphorePermit, Option<SemaphorePermit<'static>>),
}

impl Received {
    pub fn frame(&self) -> Result<Frame<'_>, Fault> {
        Frame::decode(self.kind, &self.payload).map_err(Fault::offence)
    }
}

pub(super) struct Shared {
    waiter: Arc<Waiter>,
    unsent_bytes: AtomicUsize,
    pub(super) frame_limit: AtomicUsize,
    fault: OnceLock<Fault>,
}

/// Dropping it closes the connection, after what was sent has had a moment to leave.
pub struct Link {
    outbox: UnboundedSender<Vec<u8>>,
    inbox: UnboundedReceiver<Received>,
    shared: Arc<Shared>,
}

/// A link's other end, for the task that has the socket.
pub struct Socket {
    pub(super) outbox: UnboundedReceiver<Vec<u8>>,
    pub(super) inbox: UnboundedSender<Received>,
    pub(super) shared: Arc<Shared>,
}

impl Shared {
    pub(super) fn wake(&self) {
        self.waiter.wake();
    }

    pub(super) fn fail(&self, fault: Fault) {
        self.fault.get_or_init(|| fault);
        self.wake();
    }

    pub(super) fn is_congested(&self) -> bool {
        self.unsent_bytes.load(Ordering::SeqCst) > UNSENT_BYTES
    }

    pub(super) fn count_sent(&self, bytes: usize) {
        let before = self.unsent_bytes.fetch_sub(bytes, Ordering::SeqCst);
        if before > UNSENT_BYTES {
            self.wake();
        }
    }
}

impl Link {
    /// `waiter` is woken whenever there may be news.
    pub fn new(waiter: Arc<Waiter>) -> (Self, Socket) {
        let (to_socket, outbox) = mpsc::unbounded_channel();
        let (inbox, from_socket) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            waiter,
            unsent_bytes: AtomicUsize::new(0),
            frame_limit: AtomicUsize::new(0),
            fault: OnceLock::new(),
        });
        let link = Self {
            outbox: to_socket,
            inbox: from_socket,
            shared: shared.clone(),
        };
        let socket = Socket {
            outbox,
            inbox,
            shared,
        };
        (link, socket)
    }

    /// Until this is called, only short frames are taken.
    pub fn accept_frames_of(&self, payload_bytes: usize) {
        self.shared
            .frame_limit
            .store(payload_bytes, Ordering::SeqCst);
    }

    pub fn send(&self, frame: &Frame<'_>) {
        self.send_bytes(frame.encode());
    }

    pub fn send_bytes(&self, frame: Vec<u8>) {
        self.shared
            .unsent_bytes
            .fetch_add(frame.len(), Ordering::SeqCst);
        // If the socket has gone, the fault tells.
        let _ = self.outbox.send(frame);
    }

    /// Sends nothing more. The peer's own closing then comes as a fault.
    pub fn finish(&mut self) {
        self.outbox = mpsc::unbounded_channel().0;
    }

    pub fn is_congested(&self) -> bool {
        self.shared.is_congested()
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.shared.fault.get()
    }

    pub fn has_news(&self) -> bool {
        !self.inbox.is_empty() || self.fault().is_some()
    }

    /// The frames that came before a fault come first.
    pub fn receive(&mut self) -> Result<Option<Received>, Fault> {
        let fault = self.fault().cloned();
        match self.inbox.try_recv() {
            Ok(received) => Ok(Some(received)),
            Err(_) => fault.map_or(Ok(None), Err),
        }
    }
}
