//! Sockets, on tokio.

mod dial;
#[cfg(test)]
mod frame_tests;
mod link;
mod pump;
pub mod tls;

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle};

use crate::serving::lock;
pub use dial::{Call, dial};
pub use link::{Fault, Link, Received, Socket};
pub use pump::{all_closed, read_first_frame};

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// The thread that runs every socket. It starts on first use, and lasts as long as the process.
pub fn start() -> io::Result<Handle> {
    static STARTED: Mutex<Option<Handle>> = Mutex::new(None);
    let mut started = lock(&STARTED);
    if let Some(handle) = &*started {
        return Ok(handle.clone());
    }
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let thread = std::thread::Builder::new().name("sockets".into());
    thread.spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(started.insert(handle).clone())
}

/// The kernel's probes find a dead client that asked for no heartbeats.
pub fn tune(socket: &TcpStream) -> io::Result<()> {
    let probes = TcpKeepalive::new()
        .with_time(Duration::from_secs(60))
        .with_interval(Duration::from_secs(10))
        .with_retries(6);
    SockRef::from(socket).set_tcp_keepalive(&probes)?;
    socket.set_nodelay(true)
}

/// No probe goes out while data is unacknowledged, so a client that vanished before its answer would keep
/// its queue for a quarter of an hour. Not for a router's links, which may stand still at a full queue.
pub fn limit_unacknowledged(socket: &TcpStream) {
    let _ = SockRef::from(socket).set_tcp_user_timeout(Some(Duration::from_secs(120)));
}
