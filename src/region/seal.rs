//! A check on words of shared memory that must be right before anything reaches the disk.

/// Changes with any one of `words`, and is not zero for zeros. It stops accidents, not forgers.
#[inline]
pub fn seal_of<const N: usize>(words: [u64; N]) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |sum: u64, word: u64| (sum ^ word).wrapping_mul(ODD).rotate_left(29);
    words.into_iter().fold(ODD, mix)
}
