//! One blocking connection in the router's protocol.

use std::io::{self, Read, Write};
use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::time::Duration;

use super::{Server, Socket};
use crate::hub::MAX_BODY_BYTES;
use crate::wire::{Frame, HEADER_BYTES, Header, SHORT_FRAME_BYTES, frame_bytes_for};

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// Beyond the time for which the server was asked to wait.
const SILENCE: Duration = Duration::from_secs(30);

pub trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

/// Puts TLS on each connection, for a program that has it.
pub type Wrapper = Arc<dyn Fn(Socket) -> io::Result<Box<dyn Stream>> + Send + Sync>;

pub struct Link {
    socket: Socket,
    stream: Box<dyn Stream>,
    payload: Vec<u8>,
}

impl Link {
    pub fn connect(server: &Server) -> io::Result<Self> {
        let mut socket = Err(io::Error::other("the name has no address"));
        for address in (server.host.as_str(), server.port).to_socket_addrs()? {
            socket = Socket::connect(&address, CONNECT_TIME);
            if socket.is_ok() {
                break;
            }
        }
        let socket = socket?;
        let stream = match &server.wrapper {
            Some(wrap) => wrap(socket.clone())?,
            None => Box::new(socket.clone()),
        };
        Ok(Self {
            socket,
            stream,
            payload: Vec::new(),
        })
    }

    /// The server speaks out of turn only to say goodbye.
    pub fn is_sound(&self) -> bool {
        self.socket.is_quiet()
    }

    /// Sends a request, and gives the answer.
    pub fn ask(&mut self, request: &[u8], wait: Duration) -> io::Result<Frame<'_>> {
        self.socket.set_patience(SILENCE + wait);
        self.stream.write_all(request)?;
        self.stream.flush()?;
        let mut header = [0; HEADER_BYTES];
        self.stream.read_exact(&mut header).map_err(reworded)?;
        let header = Header::decode(header).map_err(io::Error::other)?;
        let limit = match header.may_be_long() {
            true => frame_bytes_for(MAX_BODY_BYTES),
            false => SHORT_FRAME_BYTES,
        };
        if header.payload_bytes > limit {
            return Err(io::Error::other("the peer does not speak IQR's protocol"));
        }
        self.payload = vec![0; header.payload_bytes];
        let payload = &mut self.payload;
        self.stream.read_exact(payload).map_err(reworded)?;
        header.check(payload).map_err(io::Error::other)?;
        Frame::decode(header.kind, payload).map_err(io::Error::other)
    }
}

fn reworded(cause: io::Error) -> io::Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("the server closed the connection"),
        _ => cause,
    }
}
