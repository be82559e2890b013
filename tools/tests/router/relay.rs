//! Stands between two routers, and does to their connections what networks do.

use std::fmt;
use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use socket2::SockRef;

/// Each strikes the connections that are open. Later ones are sound.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    Reset,
    /// Nothing gets through, and nobody is told.
    BlackHole,
    /// The caller's side is reset, and the other hears nothing more.
    HalfOpenAtCallee,
    HalfOpenAtCaller,
    /// Batches arrive, and their confirmations do not.
    LostAnswers,
    /// The caller's side is reset, and its last bytes arrive when a new connection is at work.
    LateBytes,
    FlippedBit,
    /// Nothing more of a bridge's gets through once it acknowledges a delivery.
    LostReceipts,
}

#[derive(Default)]
struct State {
    /// Of each connection so far.
    harms: Vec<Option<Harm>>,
    is_closed: bool,
}

pub struct Relay {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Relay {
    pub fn to(target: SocketAddr) -> Self {
        let (listener, state) = (crate::host::listener(), Arc::default());
        let (address, shared) = (listener.local_addr().unwrap(), Arc::downgrade(&state));
        thread::spawn(move || accept(&listener, target, &shared));
        Self { address, state }
    }

    pub fn harm(&self, harm: Harm) {
        self.state.lock().unwrap().harms.fill(Some(harm));
    }

    /// While it is closed, new connections are reset.
    pub fn close(&self, is_closed: bool) {
        self.state.lock().unwrap().is_closed = is_closed;
    }

    pub fn connections(&self) -> usize {
        self.state.lock().unwrap().harms.len()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.state = Arc::default();
        let _ = TcpStream::connect(self.address);
    }
}

impl fmt::Display for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

fn accept(listener: &TcpListener, target: SocketAddr, shared: &Weak<Mutex<State>>) {
    for caller in listener.incoming().flatten() {
        let Some(state) = shared.upgrade() else {
            return;
        };
        let mut state = state.lock().unwrap();
        if !state.is_closed
            && let Ok(callee) = TcpStream::connect(target)
        {
            let (number, shared) = (state.harms.len(), shared.clone());
            state.harms.push(None);
            thread::spawn(move || carry([caller, callee], number, &shared));
        }
    }
}

/// One direction's bytes.
#[derive(Default)]
struct Flow {
    waiting: Vec<u8>,
    has_ended: bool,
}

impl Flow {
    fn take_from(&mut self, socket: &mut Option<TcpStream>) -> bool {
        let mut buffer = [0; 16384];
        let Some(socket) = socket
            .as_mut()
            .filter(|_| !self.has_ended && self.waiting.len() < 1 << 20)
        else {
            return false;
        };
        match socket.read(&mut buffer) {
            Ok(count @ 1..) => self.waiting.extend(&buffer[..count]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
            _ => self.has_ended = true,
        }
        true
    }

    fn give_to(&mut self, socket: &mut Option<TcpStream>) {
        match socket.as_mut().map(|socket| socket.write(&self.waiting)) {
            Some(Ok(count)) => drop(self.waiting.drain(..count)),
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.waiting.clear(),
        }
    }
}

fn reset(socket: &mut Option<TcpStream>) {
    if let Some(socket) = socket.take() {
        let _ = SockRef::from(&socket).set_linger(Some(Duration::ZERO));
    }
}

fn carry(sockets: [TcpStream; 2], number: usize, shared: &Weak<Mutex<State>>) {
    let [mut caller, mut callee] = sockets.map(|socket| {
        socket.set_nonblocking(true).unwrap();
        let _ = socket.set_nodelay(true);
        Some(socket)
    });
    let (mut out, mut back, mut is_flipped) = (Flow::default(), Flow::default(), false);
    while let Some(state) = shared.upgrade() {
        let (harm, has_successor) = {
            let state = state.lock().unwrap();
            (state.harms[number], state.harms.len() > number + 1)
        };
        let is_busy = out.take_from(&mut caller) | back.take_from(&mut callee);
        let (goes_out, comes_back) = match harm {
            None | Some(Harm::FlippedBit) => (true, true),
            Some(Harm::Reset) => return [&mut caller, &mut callee].into_iter().for_each(reset),
            Some(Harm::LostAnswers) => (true, false),
            Some(Harm::LostReceipts) => (!out.waiting.windows(7).any(|it| it == b"$JS.ACK"), true),
            Some(Harm::LateBytes) => (has_successor, false),
            Some(_) => (false, false),
        };
        match harm {
            Some(Harm::HalfOpenAtCallee | Harm::LateBytes) => reset(&mut caller),
            Some(Harm::HalfOpenAtCaller) => reset(&mut callee),
            Some(Harm::FlippedBit) if !is_flipped && !out.waiting.is_empty() => {
                *out.waiting.last_mut().unwrap() ^= 4;
                is_flipped = true;
            }
            _ => {}
        }
        if goes_out && !out.waiting.is_empty() {
            out.give_to(&mut callee);
        }
        if comes_back && !back.waiting.is_empty() {
            back.give_to(&mut caller);
        }
        let is_over = |flow: &Flow, socket: &Option<TcpStream>| flow.has_ended || socket.is_none();
        let ends = [is_over(&out, &caller), is_over(&back, &callee)];
        let is_drained = out.waiting.is_empty() && back.waiting.is_empty();
        if ends == [true; 2] || comes_back && ends.contains(&true) && is_drained {
            return;
        }
        if !is_busy {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
