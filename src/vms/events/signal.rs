//! A file descriptor that the library can make readable.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;

use crate::sys::file::away_from_standard;

/// A descriptor that the program may have closed and reused. Unlike an eventfd, a socket has an
/// inode of its own, which tells whether it is still ours.
struct Socket {
    fd: RawFd,
    identity: Option<(libc::dev_t, libc::ino_t)>,
}

fn identify(fd: RawFd) -> Option<(libc::dev_t, libc::ino_t)> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: `fstat` checks the descriptor, and fills `status` when it succeeds.
    let status =
        unsafe { (libc::fstat(fd, status.as_mut_ptr()) == 0).then(|| status.assume_init()) };
    status.map(|status| (status.st_dev, status.st_ino))
}

impl Socket {
    fn new(stream: UnixStream) -> io::Result<Self> {
        let fd = away_from_standard(stream.into())?.into_raw_fd();
        Ok(Self {
            fd,
            identity: identify(fd),
        })
    }

    fn is_ours(&self) -> bool {
        self.identity.is_some() && identify(self.fd) == self.identity
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if self.is_ours() {
            // SAFETY: the descriptor is ours, and is not used again.
            unsafe { libc::close(self.fd) };
        }
    }
}

pub(super) struct Signal {
    sender: Socket,
    receiver: Socket,
    raised: bool,
}

impl Signal {
    pub(super) fn new() -> io::Result<Self> {
        let (sender, receiver) = UnixStream::pair()?;
        Ok(Self {
            sender: Socket::new(sender)?,
            receiver: Socket::new(receiver)?,
            raised: false,
        })
    }

    /// What to poll, unless the program has closed either end.
    pub(super) fn fd(&self) -> Option<RawFd> {
        (self.sender.is_ours() && self.receiver.is_ours()).then_some(self.receiver.fd)
    }

    pub(super) fn is_raised(&self) -> bool {
        self.raised
    }

    pub(super) fn raise(&mut self) {
        self.raised = true;
        if self.sender.is_ours() {
            let flags = libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL;
            // SAFETY: one readable byte goes to our own socket.
            unsafe { libc::send(self.sender.fd, b"!".as_ptr().cast(), 1, flags) };
        }
    }

    pub(super) fn lower(&mut self) {
        self.raised = false;
        if self.receiver.is_ours() {
            let mut byte = 0u8;
            // SAFETY: at most one byte comes from our own socket, into room for one.
            unsafe {
                libc::recv(
                    self.receiver.fd,
                    (&raw mut byte).cast(),
                    1,
                    libc::MSG_DONTWAIT,
                )
            };
        }
    }
}
