//! Copying a hub that is in use, and bringing the copy back.
//!
//! The journal up to any record is the hub at one moment, so a backup is its records in order.
//! Nothing holds the cleaner back. If it gets ahead, what it freed has been copied forward, and
//! the backup starts again from the oldest segment.

use std::io::{Read, Write};
use std::path::Path;

use super::archive::{self, Frame, Start};
use super::draft::{Draft, Ownership};
use super::ledger::Ledger;
use super::overwrite::{self, Target};
use super::report::BackupInfo;
use super::source::{Observer, Source};
use super::verify::are_possible;
use crate::codec::Decoder;
use crate::hub::{Hub, Location, Timestamp};
use crate::journal::compose::Composer;
use crate::journal::damaged;
use crate::journal::manifest::{self, Manifest};
use crate::journal::record::{Operation, Record, StoredOperation};
use crate::journal::scan::{Fault, Piece};

use crate::{Error, ErrorKind, Result};

#[derive(Debug, Clone, Default)]
pub struct RestoreOptions {
    /// A hub of that name gives way to its own backup, and hands on its owner and group.
    pub replace: bool,
    /// The group that is to share the hub. The backup's own is not used, since its number may
    /// belong to other people on this machine.
    pub group: Option<u32>,
}

struct Copier<'w> {
    writer: archive::Writer<'w>,
    info: BackupInfo,
    damage: Option<Fault>,
    /// Of what is copied, which a restore will judge in the same way.
    ledger: Ledger,
}

impl Observer for Copier<'_> {
    fn begin(&mut self, manifest: Option<&Manifest>) -> Result<()> {
        self.ledger.begin(manifest)?;
        let info = &mut self.info;
        (info.taken, info.records, info.torn_tail, self.damage) =
            (Timestamp::now(), 0, false, None);
        let Some(limits) = manifest.map(|manifest| manifest.limits) else {
            return Ok(());
        };
        if !are_possible(limits) {
            self.damage = Some(Fault::of_file(
                manifest::NAME,
                "its settings are impossible",
            ));
        }
        self.writer.push(&Frame::Start(Start {
            limits,
            group: info.group,
            taken: info.taken,
            hub: info.hub.clone(),
        }))
    }

    fn observe(&mut self, piece: Piece<'_>) -> Result<()> {
        match piece {
            Piece::Whole(record)
                if self.damage.is_none() && !record.is_seal() && !record.contents.is_empty() =>
            {
                self.info.records += 1;
                self.writer.push(&Frame::Record(record.contents))?;
                self.ledger.observe(Piece::Whole(record))?;
            }
            Piece::Whole(_) | Piece::Cut(_) => {}
            Piece::Tear(..) => self.info.torn_tail = true,
            Piece::Flawed(_, fault) | Piece::Gap(_, fault) | Piece::Blemish(fault) => {
                self.damage.get_or_insert(fault);
            }
        }
        Ok(())
    }
}

fn record_of(contents: &[u8]) -> Option<Record> {
    let (mut fields, mut record) = (Decoder(contents), Record::new());
    while !fields.0.is_empty() {
        let stored =
            StoredOperation::decode(&mut fields).filter(StoredOperation::has_sound_payload)?;
        record.push(
            Some(&stored.operation).filter(|operation| !matches!(operation, Operation::Seal))?,
        );
    }
    Some(record)
}

/// Fills the draft's journal.
fn unpack(reader: &mut archive::Reader<'_>, draft: &Draft) -> Result<BackupInfo> {
    let mut current: Option<(Start, Composer<'_>, u64)> = None;
    loop {
        match (reader.next()?, &mut current) {
            (Frame::Start(start), _) if are_possible(start.limits) => {
                let composer = Composer::new(&*draft.disk, start.limits)?;
                current = Some((start, composer, 0));
            }
            (Frame::Record(contents), Some((_, composer, records))) => {
                composer.push(
                    record_of(contents).ok_or_else(|| reader.damaged("a record makes no sense"))?,
                )?;
                *records += 1;
            }
            (Frame::End, Some(_)) => break,
            _ => return Err(reader.damaged("its settings are missing or impossible")),
        }
    }
    let (start, composer, records) = current.ok_or_else(|| reader.damaged("it has no start"))?;
    composer.finish(start.limits)?;
    Ok(BackupInfo {
        hub: start.hub,
        taken: start.taken,
        group: start.group,
        records,
        bytes: reader.bytes_read,
        torn_tail: false,
        raised_limit: None,
    })
}

impl Hub {
    /// Writes the hub's settings, definitions, values and journaled messages as of one moment,
    /// after every change that was confirmed before the call. It takes no lock, so no program ever
    /// waits for it. A damaged hub is refused.
    pub fn backup(location: &Location, name: &str, out: &mut dyn Write) -> Result<BackupInfo> {
        let source = Source::open(location, name)?;
        let group = Ownership::like(&source.metadata()?).group;
        let info = BackupInfo {
            hub: name.into(),
            taken: Timestamp::now(),
            group,
            records: 0,
            bytes: 0,
            torn_tail: false,
            raised_limit: None,
        };
        let mut copier = Copier {
            writer: archive::Writer::new(out),
            info,
            damage: None,
            ledger: Ledger::default(),
        };
        source.scan(&mut copier)?;
        copier.ledger.judge();
        if let (None, Some(finding)) = (&copier.damage, copier.ledger.findings.first()) {
            let file = finding.file.to_string_lossy();
            return Err(damaged(&*source.disk, &file, &finding.cause));
        }
        if let Some(Fault {
            file, bytes, cause, ..
        }) = copier.damage
        {
            let place = bytes
                .map(|bytes| format!(" at byte {}", bytes.start))
                .unwrap_or_default();
            return Err(damaged(
                &*source.disk,
                &file,
                format_args!("{cause}{place}"),
            ));
        }
        copier.writer.push(&Frame::End)?;
        Ok(BackupInfo {
            bytes: copier.writer.bytes_written,
            ..copier.info
        })
    }

    /// The file appears whole, synced and private, or not at all. It replaces an empty file or an
    /// earlier backup of this hub, and nothing else. A pipe or character device is written to as it is.
    pub fn backup_to_file(location: &Location, name: &str, path: &Path) -> Result<BackupInfo> {
        let failed = |cause| Error::io(format_args!("write {}", path.display()), &cause);
        match Target::open(path, name, &location.folder_of(name)?)? {
            Target::Stream(mut stream) => Self::backup(location, name, &mut stream),
            Target::File(mut draft) => {
                let info = Self::backup(location, name, &mut draft.file)?;
                draft.publish().map_err(failed)?;
                Ok(info)
            }
        }
    }

    /// The hub that a backup was taken from. Its first KiB is enough.
    pub fn name_in_backup(mut start: &[u8]) -> Option<String> {
        match archive::Reader::open(&mut start).ok()?.next().ok()? {
            Frame::Start(start) => Some(start.hub),
            _ => None,
        }
    }

    /// Makes hub `name` from a backup, whole or not at all.
    pub fn restore(
        location: &Location,
        name: &str,
        input: &mut dyn Read,
        options: &RestoreOptions,
    ) -> Result<BackupInfo> {
        let mut reader = archive::Reader::open(input)?;
        let old = match Source::open(location, name) {
            Err(error) if error.kind() == ErrorKind::HubNotFound => None,
            old => Some(old?).filter(|_| options.replace),
        };
        let mut ownership = Ownership::default();
        if let Some(old) = &old {
            if old.in_use() {
                return Err(Error::new(
                    ErrorKind::HubInUse,
                    format!("programs are attached to hub {name}; stop them first"),
                ));
            }
            overwrite::require_only_a_hub(old)?;
            ownership = Ownership::like(&old.metadata()?);
        }
        ownership.group = options.group.or(ownership.group);
        let draft = Draft::begin(location, name, ownership, old.is_some())?;
        let info = unpack(&mut reader, &draft)?;
        if old.is_some() && info.hub != name {
            let detail = format!(
                "this is a backup of hub {}, so it does not replace {name}; restore it under a name that is free",
                info.hub
            );
            return Err(Error::new(ErrorKind::InvalidArgument, detail));
        }
        let mut ledger = Ledger::default();
        Source::open(draft.location(), name)?.scan(&mut ledger)?;
        ledger.judge();
        if let Some(finding) = ledger.findings.first() {
            let detail = format!(
                "the backup is damaged: {}; nothing was restored",
                finding.cause
            );
            return Err(Error::new(ErrorKind::ContainerDamaged, detail));
        }
        let raised_limit = draft.publish(old.map(|_| location))?;
        Ok(BackupInfo {
            raised_limit,
            ..info
        })
    }
}
