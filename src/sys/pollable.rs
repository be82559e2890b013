//! A file descriptor that the library can make readable.

use std::io;
use std::os::fd::RawFd;
use std::os::unix::net::UnixStream;

use super::kept::Descriptor;

/// Unlike an eventfd, a socket has an inode of its own, which tells whether it is still ours.
struct End(Descriptor);

impl Drop for End {
    fn drop(&mut self) {
        self.0.close();
    }
}

pub struct Signal {
    sender: End,
    receiver: End,
    raised: bool,
}

impl Signal {
    pub fn new() -> io::Result<Self> {
        let (sender, receiver) = UnixStream::pair()?;
        Ok(Self {
            sender: End(Descriptor::keep(sender.into())?),
            receiver: End(Descriptor::keep(receiver.into())?),
            raised: false,
        })
    }

    /// What to poll, unless the program has closed either end.
    pub fn fd(&self) -> Option<RawFd> {
        (self.sender.0.is_ours() && self.receiver.0.is_ours()).then_some(self.receiver.0.fd)
    }

    pub fn is_raised(&self) -> bool {
        self.raised
    }

    pub fn raise(&mut self) {
        self.raised = true;
        if self.sender.0.is_ours() {
            let flags = libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL;
            // SAFETY: one readable byte goes to our own socket.
            unsafe { libc::send(self.sender.0.fd, b"!".as_ptr().cast(), 1, flags) };
        }
    }

    pub fn lower(&mut self) {
        self.raised = false;
        if self.receiver.0.is_ours() {
            let mut byte = 0u8;
            // SAFETY: at most one byte comes from our own socket, into room for one.
            unsafe {
                libc::recv(
                    self.receiver.0.fd,
                    (&raw mut byte).cast(),
                    1,
                    libc::MSG_DONTWAIT,
                )
            };
        }
    }
}
