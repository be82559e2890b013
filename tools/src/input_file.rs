//! Reading a file that the user has named, within a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use iqr::hub::MAX_BODY_BYTES;
use iqr::{Error, ErrorKind};

use crate::failure::{Failure, Outcome};

/// Reads at most one byte more than `limit`, since the file may be endless. `-` is standard input.
pub fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match path.as_os_str() == "-" {
        true => io::stdin().take(limit + 1).read_to_end(&mut bytes)?,
        false => File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?,
    };
    Ok(bytes)
}

/// A whole file as one message.
pub fn read_body(path: &Path, queue_limit: u64) -> Outcome<Vec<u8>> {
    let limit = queue_limit.min(MAX_BODY_BYTES as u64);
    let name = match path.as_os_str() == "-" {
        true => "standard input".into(),
        false => path.to_string_lossy(),
    };
    let body = read_within(path, limit)
        .map_err(|cause| Failure::io(format_args!("read {name}"), &cause))?;
    if body.len() as u64 > limit {
        let cause = format!("{name} is longer than the queue's limit of {limit} bytes");
        return Err(Error::new(ErrorKind::MessageTooLarge, cause).into());
    }
    Ok(body)
}
