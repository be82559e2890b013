//! A script's lines, each as soon as it has come: a person or a program may be waiting for the answer.

use std::io::{self, BufRead};

use encoding_rs::{Decoder, UTF_8};

/// What has a longer line is no script, and may be endless.
const MAX_LINE_BYTES: usize = 1 << 20;

pub struct Lines<R> {
    input: R,
    /// A byte order mark overrides the encoding. `None` once the input has ended.
    decoder: Option<Decoder>,
    decoded: String,
    taken: usize,
    /// If the last line ended in CR, an LF may still belong to it.
    follows_return: bool,
    count: usize,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            decoder: Some(UTF_8.new_decoder()),
            decoded: String::new(),
            taken: 0,
            follows_return: false,
            count: 0,
        }
    }

    /// With its number, whether lines end in LF, CRLF or CR.
    pub fn next(&mut self) -> io::Result<Option<(String, usize)>> {
        let mut line = String::new();
        loop {
            if self.taken == self.decoded.len() && !self.decode_more()? {
                if line.is_empty() {
                    return Ok(None);
                }
                break;
            }
            let rest = &self.decoded[self.taken..];
            if !rest.is_empty()
                && std::mem::take(&mut self.follows_return)
                && rest.starts_with('\n')
            {
                self.taken += 1;
                continue;
            }
            let end = rest.find(['\n', '\r']);
            line += &rest[..end.unwrap_or(rest.len())];
            if line.len() > MAX_LINE_BYTES {
                let (number, limit) = (self.count + 1, MAX_LINE_BYTES >> 20);
                let cause = format!("line {number} is longer than {limit} MiB");
                return Err(io::Error::other(cause));
            }
            self.taken += end.map_or(rest.len(), |end| end + 1);
            if let Some(end) = end {
                self.follows_return = rest[end..].starts_with('\r');
                break;
            }
        }
        self.count += 1;
        Ok(Some((line, self.count)))
    }

    fn decode_more(&mut self) -> io::Result<bool> {
        let Some(decoder) = &mut self.decoder else {
            return Ok(false);
        };
        let bytes = self.input.fill_buf()?;
        let (length, is_last) = (bytes.len(), bytes.is_empty());
        self.taken = 0;
        self.decoded.clear();
        let room = decoder.max_utf8_buffer_length(length);
        self.decoded.reserve(room.unwrap_or(length));
        let (_, read, _) = decoder.decode_to_string(bytes, &mut self.decoded, is_last);
        self.input.consume(read);
        if is_last {
            self.decoder = None;
        }
        Ok(true)
    }
}
