//! What must be seen before Rust's runtime starts: it puts `/dev/null` on a closed standard output.
#![allow(unsafe_code, reason = "the loader's hook, and one system call")]

use std::sync::atomic::{AtomicBool, Ordering};

use nix::libc;

static OUTPUT_WAS_CLOSED: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = look_at_output;

extern "C" fn look_at_output() {
    // SAFETY: only asks about the descriptor.
    let flags = unsafe { libc::fcntl(libc::STDOUT_FILENO, libc::F_GETFD) };
    OUTPUT_WAS_CLOSED.store(flags == -1, Ordering::Relaxed);
}

pub fn output_was_closed() -> bool {
    OUTPUT_WAS_CLOSED.load(Ordering::Relaxed)
}
