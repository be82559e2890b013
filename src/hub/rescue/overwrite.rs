//! What a backup or a restore may take the place of.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

use super::archive::{self, Frame};
use super::source::Source;
use crate::hub::container::SLOTS_NAME;
use crate::hub::install::INDEX_NAME;
use crate::journal::disk::Disk;
use crate::journal::manifest::segment_number;
use crate::journal::recovery::TORN_PREFIX;
use crate::journal::{manifest, witness};
use crate::sys::publish::Unpublished;
use crate::{Error, ErrorKind, Result};

/// Where a backup goes.
pub enum Target {
    Stream(File),
    File(Unpublished),
}

fn refusal(path: &Path, what: impl Display) -> Error {
    Error::new(
        ErrorKind::InvalidArgument,
        format!("{} {what}, so it is left as it is", path.display()),
    )
}

/// A backup too damaged to tell whose it is may go.
fn objection_to(mut old: File, hub: &str) -> io::Result<Option<String>> {
    let mut start = Vec::new();
    (&old)
        .take(archive::MAGIC.len() as u64)
        .read_to_end(&mut start)?;
    if !start.is_empty() && start != archive::MAGIC {
        return Ok(Some("exists and is not a backup".into()));
    }
    old.rewind()?;
    let Ok(mut reader) = archive::Reader::open(&mut old) else {
        return Ok(None);
    };
    Ok(match reader.next() {
        Ok(Frame::Start(start)) if start.hub != hub => {
            Some(format!("is a backup of hub {}", start.hub))
        }
        _ => None,
    })
}

fn is_in_a_container(path: &Path, own: &Path) -> io::Result<bool> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
    Ok(
        fs::canonicalize(own).is_ok_and(|own| folder.starts_with(own))
            || [SLOTS_NAME, manifest::NAME]
                .iter()
                .all(|name| folder.join(name).exists()),
    )
}

impl Target {
    pub fn open(path: &Path, hub: &str, container: &Path) -> Result<Self> {
        let failed = |cause| Error::io(format_args!("write {}", path.display()), &cause);
        let objection = match fs::metadata(path).map(|file| file.file_type()) {
            Ok(kind) if kind.is_fifo() || kind.is_char_device() => {
                let stream = File::options()
                    .write(true)
                    .custom_flags(libc::O_NOCTTY)
                    .open(path)
                    .map_err(failed)?;
                return match stream.is_terminal() {
                    true => Err(refusal(path, "is a terminal, and a backup is not text")),
                    false => Ok(Self::Stream(stream)),
                };
            }
            Ok(kind) if !kind.is_file() => Some("is not a file or a pipe".into()),
            Err(_) if path.is_symlink() => Some("is a link that leads nowhere".into()),
            _ if is_in_a_container(path, container).map_err(failed)? => {
                Some("is in a hub's own folder".into())
            }
            Ok(_) => File::open(path)
                .and_then(|old| objection_to(old, hub))
                .map_err(failed)?,
            Err(_) => None,
        };
        match objection {
            Some(what) => Err(refusal(path, what)),
            None => Unpublished::create(path).map(Self::File).map_err(failed),
        }
    }
}

/// A hub that is replaced loses its whole folder.
pub fn require_only_a_hub(old: &Source) -> Result<()> {
    let is_the_hubs = |name: &str| {
        [
            SLOTS_NAME,
            INDEX_NAME,
            manifest::NAME,
            manifest::NEXT_NAME,
            witness::NAME,
        ]
        .contains(&name)
            || segment_number(name).is_some()
            || name.starts_with(TORN_PREFIX)
    };
    let names = old
        .disk
        .names()
        .map_err(|cause| Error::io(format_args!("list {}", old.folder().display()), &cause))?;
    match names.iter().find(|name| !is_the_hubs(name)) {
        Some(name) => Err(refusal(
            old.folder(),
            format_args!("holds `{name}`, which is no part of a hub"),
        )),
        None => Ok(()),
    }
}
