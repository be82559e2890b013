//! Sleeping on a word that other processes can see.

use std::ptr;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use super::clock;

pub const ANY_TOPIC: u32 = u32::MAX;
pub const EVERYONE: i32 = i32::MAX;

fn deadline_after(timeout: Duration) -> libc::timespec {
    let deadline = Duration::from_nanos(clock::monotonic()) + timeout;
    libc::timespec {
        tv_sec: deadline.as_secs() as _,
        tv_nsec: deadline.subsec_nanos().into(),
    }
}

/// Sleeps while `word` holds `expected`, until a wake that shares a bit with `topics`.
/// It may return early. Tells whether the word changed or a wake came.
pub fn wait(word: &AtomicU32, expected: u32, topics: u32, timeout: Duration) -> bool {
    let deadline = deadline_after(timeout);
    // SAFETY: the word and the deadline outlive the call.
    let result = unsafe {
        libc::syscall(
            libc::SYS_futex,
            word.as_ptr(),
            libc::FUTEX_WAIT_BITSET,
            expected,
            &deadline,
            ptr::null::<u32>(),
            topics,
        )
    };
    result == 0 || std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
}

pub fn wake(word: &AtomicU32, count: i32, topics: u32) {
    // SAFETY: the kernel uses the word's address only as a key.
    unsafe {
        libc::syscall(
            libc::SYS_futex,
            word.as_ptr(),
            libc::FUTEX_WAKE_BITSET,
            count,
            ptr::null::<u32>(),
            ptr::null::<u32>(),
            topics,
        )
    };
}

/// Like `wait`, on several words. Without `futex_waitv` (Linux 5.16) it naps instead.
pub fn wait_any(words: &[(&AtomicU32, u32)], timeout: Duration) {
    const NAP: Duration = Duration::from_millis(2);
    const WORD_OF_32_BITS: u64 = 2;
    let waits: Vec<[u64; 3]> = words
        .iter()
        .map(|&(word, expected)| [expected.into(), word.as_ptr() as u64, WORD_OF_32_BITS])
        .collect();
    let deadline = deadline_after(timeout);
    // SAFETY: on a little-endian machine each triple is a `struct futex_waitv` of a live word.
    let result = unsafe {
        libc::syscall(
            libc::SYS_futex_waitv,
            waits.as_ptr(),
            waits.len(),
            0,
            &deadline,
            libc::CLOCK_MONOTONIC,
        )
    };
    let error = std::io::Error::last_os_error().raw_os_error();
    if result == -1 && !matches!(error, Some(libc::EAGAIN | libc::ETIMEDOUT | libc::EINTR)) {
        std::thread::sleep(timeout.min(NAP));
    }
}
