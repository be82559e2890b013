//! Clocks, in nanoseconds.

#[inline]
fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable, and every Linux has the clocks used here.
    unsafe { libc::clock_gettime(clock, &mut time) };
    (time.tv_sec as u64)
        .wrapping_mul(1_000_000_000)
        .wrapping_add(time.tv_nsec as u64)
}

/// System time as of the last kernel tick: a few milliseconds behind, and several times cheaper.
#[inline]
pub fn coarse() -> u64 {
    read(libc::CLOCK_REALTIME_COARSE)
}

pub fn precise() -> u64 {
    read(libc::CLOCK_REALTIME)
}

pub fn monotonic() -> u64 {
    read(libc::CLOCK_MONOTONIC)
}
