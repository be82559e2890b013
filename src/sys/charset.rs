//! Text from one character set to another, by the C library's tables.

use std::ffi::CStr;

/// `None` if a set is unknown, or the text is not of the first or cannot be put in the second.
pub fn convert(text: &[u8], from: &CStr, to: &CStr) -> Option<Vec<u8>> {
    /// The most bytes that a character takes, and so that any byte can become.
    const GROWTH: usize = 4;
    // libc takes locks for this, which a child would find taken.
    let no_fork = super::process::hold_forks();
    // SAFETY: both names are terminated.
    let converter = unsafe { libc::iconv_open(to.as_ptr(), from.as_ptr()) };
    drop(no_fork);
    if converter as isize == -1 {
        return None;
    }
    let mut converted = Vec::<u8>::with_capacity(GROWTH * text.len());
    let (mut source, mut left) = (text.as_ptr().cast_mut().cast(), text.len());
    let (mut target, mut room) = (converted.as_mut_ptr().cast(), converted.capacity());
    // SAFETY: the converter is open, both buffers are as long as stated, the source is only read,
    // and the target is filled as far as `room` says.
    let outcome = unsafe {
        let outcome = libc::iconv(converter, &mut source, &mut left, &mut target, &mut room);
        converted.set_len(converted.capacity() - room);
        outcome
    };
    let _no_fork = super::process::hold_forks();
    // SAFETY: it is open, and not used again.
    unsafe { libc::iconv_close(converter) };
    (outcome == 0).then_some(converted)
}
