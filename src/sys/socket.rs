//! A TCP connection held open inside someone else's program.

use std::io::{self, ErrorKind, Read, Write};
use std::mem::ManuallyDrop;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::kept::Descriptor;
use super::process::{hold_forks, lock};

/// Changed only while forks are held.
static OPEN: Mutex<Vec<Descriptor>> = Mutex::new(Vec::new());

/// In a new child, which must not keep its parent connected once that has died.
pub(super) fn disown_all() {
    lock(&OPEN).drain(..).for_each(Descriptor::close);
}

struct Shared {
    descriptor: Descriptor,
    patience_ms: AtomicU64,
}

impl Drop for Shared {
    fn drop(&mut self) {
        let _no_fork = hold_forks();
        lock(&OPEN).retain(|other| *other != self.descriptor);
        self.descriptor.close();
    }
}

/// It raises no SIGPIPE, and neither a forked child nor a new program inherits it.
#[derive(Clone)]
pub struct Socket(Arc<Shared>);

impl Socket {
    pub fn connect(address: &SocketAddr, patience: Duration) -> io::Result<Self> {
        let stream = TcpStream::connect_timeout(address, patience)?;
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        let _no_fork = hold_forks();
        let descriptor = Descriptor::keep(stream.into())?;
        lock(&OPEN).push(descriptor);
        let patience_ms = AtomicU64::new(patience.as_millis() as u64);
        Ok(Self(Arc::new(Shared {
            descriptor,
            patience_ms,
        })))
    }

    /// How long a read or a write may go without a byte.
    pub fn set_patience(&self, patience: Duration) {
        let milliseconds = patience.as_millis() as u64;
        self.0.patience_ms.store(milliseconds, Ordering::Relaxed);
    }

    /// Whether it is open, and the peer has neither sent anything nor closed.
    pub fn is_quiet(&self) -> bool {
        let peeked = self.stream().and_then(|stream| stream.peek(&mut [0]));
        peeked.is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock)
    }

    fn stream(&self) -> io::Result<ManuallyDrop<TcpStream>> {
        let descriptor = self.0.descriptor;
        if !descriptor.is_ours() {
            return Err(io::Error::other("the program has closed the connection"));
        }
        // SAFETY: the descriptor was just seen to be our socket, and is not closed through this.
        Ok(ManuallyDrop::new(unsafe {
            TcpStream::from_raw_fd(descriptor.fd)
        }))
    }

    /// The program's signals neither end the wait nor prolong it.
    fn when_ready(
        &self,
        events: libc::c_short,
        mut attempt: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let patience = Duration::from_millis(self.0.patience_ms.load(Ordering::Relaxed));
        let (stream, start) = (self.stream()?, Instant::now());
        loop {
            match attempt(&stream) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
                done => return done,
            }
            let Some(left) = patience.checked_sub(start.elapsed()) else {
                let text = format!("no answer in {} s", patience.as_secs());
                return Err(io::Error::new(ErrorKind::TimedOut, text));
            };
            let mut wanted = libc::pollfd {
                fd: stream.as_raw_fd(),
                events,
                revents: 0,
            };
            // SAFETY: one entry, as stated. After any outcome the next attempt tells.
            unsafe { libc::poll(&mut wanted, 1, left.as_millis() as libc::c_int + 1) };
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(libc::POLLIN, |mut stream| stream.read(buffer))
    }
}

impl Write for Socket {
    /// The standard library sends with `MSG_NOSIGNAL`.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when_ready(libc::POLLOUT, |mut stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
