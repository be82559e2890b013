//! Frames made by hand from `docs/protocol.md`, and not by the router's code.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

pub const WRITE: u8 = 1;
pub const READ: u8 = 2;
pub const OPENED: u8 = 2;
pub const REFUSED: u8 = 3;
pub const BATCH: u8 = 4;
pub const CONFIRM: u8 = 5;
pub const FETCH: u8 = 6;

pub fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    let checksum = crc32fast::hash(&[&[kind], payload].concat());
    [
        &(payload.len() as u32).to_le_bytes()[..],
        &[kind],
        &checksum.to_le_bytes(),
        payload,
    ]
    .concat()
}

/// From the node `VAX`, with no heartbeats.
pub fn request(version: u16, purpose: u8, queue: &str, stream: &str) -> Vec<u8> {
    let mut payload = [&version.to_le_bytes()[..], &[purpose, 0], &[0; 4]].concat();
    for text in ["VAX", queue, stream] {
        payload.extend((text.len() as u16).to_le_bytes());
        payload.extend(text.bytes());
    }
    [&b"IQRP"[..], &frame(1, &payload)].concat()
}

pub fn batch(sequence: u64, fields: &[u8], body: &[u8]) -> Vec<u8> {
    let lengths = [
        &(fields.len() as u16).to_le_bytes()[..],
        &(body.len() as u32).to_le_bytes(),
    ]
    .concat();
    frame(
        BATCH,
        &[
            &[0; 16][..],
            &sequence.to_le_bytes(),
            &[0; 10],
            &lengths,
            fields,
            body,
        ]
        .concat(),
    )
}

pub struct Peer(pub TcpStream);

impl Peer {
    pub fn connect(address: SocketAddr) -> Self {
        let socket = TcpStream::connect(address).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        Self(socket)
    }

    pub fn open(address: SocketAddr, purpose: u8, stream: &str) -> Self {
        let mut peer = Self::connect(address);
        assert_eq!(peer.ask(&request(1, purpose, "Q", stream)).0, OPENED);
        peer
    }

    pub fn ask(&mut self, bytes: &[u8]) -> (u8, Vec<u8>) {
        self.0.write_all(bytes).unwrap();
        self.answer()
    }

    pub fn answer(&mut self) -> (u8, Vec<u8>) {
        let mut header = [0; 9];
        self.0.read_exact(&mut header).unwrap();
        let mut payload = vec![0; u32::from_le_bytes(*header.first_chunk().unwrap()) as usize];
        self.0.read_exact(&mut payload).unwrap();
        assert_eq!(frame(header[4], &payload)[..9], header);
        (header[4], payload)
    }

    /// Gives the code and the text.
    #[track_caller]
    pub fn refusal(&mut self, bytes: &[u8]) -> (u8, String) {
        let (kind, payload) = self.ask(bytes);
        assert_eq!(kind, REFUSED);
        (payload[0], String::from_utf8(payload[3..].into()).unwrap())
    }
}
