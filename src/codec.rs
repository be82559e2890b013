//! Little-endian fields, as every stored format has them.

/// Each method gives `None` when the bytes run out.
pub struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    #[inline(always)]
    pub fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline(always)]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// A 16-bit length, then that many bytes.
    #[inline(always)]
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let count = self.u16()?;
        self.bytes(count.into())
    }
}

pub trait Encoder {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self;

    #[inline(always)]
    fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    #[inline(always)]
    fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    #[inline(always)]
    fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    #[inline(always)]
    fn u64(&mut self, value: u64) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    /// The caller has checked that the length fits 16 bits.
    #[inline(always)]
    fn counted(&mut self, bytes: &[u8]) -> &mut Self {
        self.u16(bytes.len() as u16).bytes(bytes)
    }
}

impl Encoder for Vec<u8> {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.extend_from_slice(bytes);
        self
    }
}

const INLINE_BYTES: usize = 64;

/// Bytes that cost no allocation while they are few.
pub(crate) struct ShortBytes {
    length: usize,
    inline: [u8; INLINE_BYTES],
    /// All of them, once they are too many for `inline`.
    spilled: Vec<u8>,
}

impl ShortBytes {
    #[inline(always)]
    pub const fn new() -> Self {
        Self {
            length: 0,
            inline: [0; INLINE_BYTES],
            spilled: Vec::new(),
        }
    }

    /// Gives room for `length` bytes, in place of any there were.
    #[inline(always)]
    pub fn reset(&mut self, length: usize) -> &mut [u8] {
        self.length = length;
        if length > INLINE_BYTES {
            self.spilled.resize(length, 0);
        }
        self.inline.get_mut(..length).unwrap_or(&mut self.spilled)
    }

    #[cold]
    fn spill(&mut self, bytes: &[u8]) {
        if self.length <= INLINE_BYTES {
            self.spilled = self.inline[..self.length].to_vec();
        }
        self.spilled.extend_from_slice(bytes);
    }
}

impl std::ops::Deref for ShortBytes {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.inline.get(..self.length).unwrap_or(&self.spilled)
    }
}

impl Encoder for ShortBytes {
    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let end = self.length + bytes.len();
        match self.inline.get_mut(self.length..end) {
            Some(room) => room.copy_from_slice(bytes),
            None => self.spill(bytes),
        }
        self.length = end;
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_bytes_keep_everything_across_their_limit() {
        for step in 1..=2 * INLINE_BYTES {
            let (mut short, mut plain) = (ShortBytes::new(), Vec::new());
            for round in 0..4 {
                short.bytes(&vec![round; step]);
                plain.bytes(&vec![round; step]);
                assert_eq!(*short, *plain);
            }
            short.reset(step).fill(9);
            assert_eq!(*short, *vec![9; step]);
        }
    }
}
