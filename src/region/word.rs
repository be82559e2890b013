//! The numbers and texts that shared structures are made of.

use super::atomic::{AtomicU64, Ordering};
use super::mortal_point;

/// A shared number. Stores take effect in program order, so whoever succeeds a dead process
/// sees exactly the stores up to some point.
#[repr(transparent)]
pub struct Word(pub AtomicU64);

impl Word {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Acquire)
    }

    #[inline]
    #[cfg_attr(test, track_caller)]
    pub fn set(&self, value: u64) {
        mortal_point();
        self.0.store(value, Ordering::Release);
    }

    /// Not atomic: for the holder of the word's lock.
    #[inline]
    #[cfg_attr(test, track_caller)]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    /// Not atomic: for the holder of the word's lock.
    #[inline]
    #[cfg_attr(test, track_caller)]
    pub fn subtract(&self, amount: u64) {
        self.set(self.get().saturating_sub(amount));
    }
}

/// Text of up to `8 * N` bytes, padded with zeros.
#[repr(transparent)]
pub struct Text<const N: usize>([Word; N]);

impl<const N: usize> Text<N> {
    pub fn get(&self) -> String {
        let bytes = self.0.iter().flat_map(|word| word.get().to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<u8>>())
            .into_owned()
    }

    #[cfg_attr(test, track_caller)]
    pub fn set(&self, text: &[u8]) {
        let mut bytes = text.iter().copied();
        for word in &self.0 {
            word.set(u64::from_le_bytes(std::array::from_fn(|_| {
                bytes.next().unwrap_or(0)
            })));
        }
    }
}
