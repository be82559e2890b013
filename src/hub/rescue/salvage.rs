//! Saving what is left of a hub into a new one.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::draft::{Draft, Ownership};
use super::haul::Haul;
use super::ledger::{Ledger, Trail, is_out_of_reach, makes_sense};
use super::remains::Remains;
use super::report::{Fate, Finding, Salvaged, Severity, Subject};
use super::source::{Observer, Source};
use super::verdict::{Verdict, effect};
use super::verify::are_possible;
use crate::hub::container::{enter_gate, sync_way_to};
use crate::hub::{Hub, HubConfig, Location, QueueConfig};
use crate::journal::disk::Disk;
use crate::journal::manifest::{Limits, Manifest};
use crate::journal::record::{Operation, StoredRecord};
use crate::journal::scan::Piece;
use crate::queue::definition::Definition;
use crate::queue::inventory::Item;
use crate::queue::records::QUEUE_ID;
use crate::queue::{Core, MAX_QUEUES};
use crate::runs::Runs;
use crate::sys::publish;
use crate::{Error, ErrorKind, Result};

/// The second pass over the journal, which copies what the first found to be alive.
struct Copier<'a, 'd> {
    haul: Haul<'d>,
    ledger: &'a Ledger,
    verdict: &'a Verdict,
    /// By queue id: the last number that was used, and the moved messages that have been copied.
    progress: HashMap<u64, (u64, Runs)>,
    trail: Trail,
}

impl Copier<'_, '_> {
    fn copy(&mut self, record: &StoredRecord<'_>, is_whole: bool) -> Result<()> {
        for stored in record
            .stored_operations()
            .filter(|stored| !is_out_of_reach(stored))
        {
            let Some((queue, sequence)) = stored.operation.reach() else {
                continue;
            };
            let (last, copied) = self.progress.entry(queue).or_default();
            let is_new = std::mem::replace(last, sequence.max(*last)) < sequence;
            let Operation::Put(put) = stored.operation else {
                continue;
            };
            let in_order = put.moved || is_new;
            let is_wanted = match put.queue {
                QUEUE_ID => self.verdict.values.contains(&sequence),
                id => self.verdict.queues.contains_key(&id),
            };
            let Some(account) = self
                .ledger
                .accounts
                .get(&put.queue)
                .filter(|_| is_wanted && in_order)
            else {
                continue;
            };
            if account.removed.contains(sequence)
                || copied.contains(sequence)
                || !(is_whole || stored.has_sound_payload())
                || !makes_sense(&put)
            {
                continue;
            }
            if account.moved.contains(sequence) {
                copied.add(sequence);
            }
            self.haul.keep(&stored.operation)?;
        }
        Ok(())
    }
}

impl Observer for Copier<'_, '_> {
    fn begin(&mut self, _: Option<&Manifest>) -> Result<()> {
        match self.progress.is_empty() {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::HubInUse,
                "the hub changed while it was being salvaged",
            )),
        }
    }

    fn observe(&mut self, piece: Piece<'_>) -> Result<()> {
        self.trail.follow(&piece);
        match piece {
            Piece::Whole(record) => self.copy(record, true),
            Piece::Flawed(record, _) => self.copy(record, false),
            _ => Ok(()),
        }
    }
}

struct Salvage<'a> {
    source: &'a Source,
    disk: &'a dyn Disk,
    limits: Limits,
    ledger: Ledger,
    salvaged: Salvaged,
}

impl Salvage<'_> {
    fn save_journal(&mut self, verdict: &Verdict) -> Result<()> {
        let haul = Haul::new(self.disk, self.limits)?;
        let mut copier = Copier {
            haul,
            ledger: &self.ledger,
            verdict,
            progress: HashMap::new(),
            trail: Trail::default(),
        };
        self.source.scan(&mut copier)?;
        if copier.trail != self.ledger.trail {
            let detail = format!(
                "{} does not read the same twice; copy it to a sound disk, and salvage the copy",
                self.source.folder().display()
            );
            return Err(Error::new(ErrorKind::Io, detail));
        }
        let (mut haul, mut names, mut limits) = (copier.haul, BTreeMap::new(), self.limits);
        let taken: HashSet<_> = verdict
            .queues
            .values()
            .filter_map(|queue| Some(queue.definition.as_ref()?.number))
            .collect();
        let mut free_numbers = (1..=MAX_QUEUES).filter(|number| !taken.contains(number));
        let mut sequence = self.ledger.accounts[&QUEUE_ID].last_sequence;
        for (&id, queue) in &verdict.queues {
            let definition = match &queue.definition {
                Some(definition) => definition.clone(),
                None if !haul.counts.contains_key(&id) => continue,
                None => {
                    let too_many = || {
                        Error::new(
                            ErrorKind::TooManyQueues,
                            "the messages belong to more queues than a hub can have",
                        )
                    };
                    let description = "Salvaged: its name and settings were lost".into();
                    let config = QueueConfig {
                        description,
                        journaled: true,
                        ..QueueConfig::default()
                    };
                    Definition {
                        number: free_numbers.next().ok_or_else(too_many)?,
                        id,
                        config,
                    }
                }
            };
            limits.queues = limits.queues.max(definition.number);
            sequence += 1;
            haul.define(&queue.name, &definition, sequence)?;
            haul.keep(&Operation::Counter {
                queue: id,
                sequence: self.ledger.accounts[&id].last_sequence,
            })?;
            names.insert(id, queue.name.clone());
        }
        haul.finish(limits, &names, &mut self.salvaged)
    }

    /// The region knows exactly which messages are alive, and has most of them whole.
    /// The inner error is the region's, and the outer the new hub's.
    fn save_region(&mut self, core: &Core) -> Result<Result<()>> {
        let (mut haul, mut names) = (Haul::new(self.disk, self.limits)?, BTreeMap::new());
        let mut gone = BTreeMap::<(Option<usize>, u64), Runs>::new();
        let is_sound = |position| self.ledger.finding_at(position).is_none();
        let mut cannot_write = false;
        let mut keep =
            |operation: &Operation<'_>| haul.keep(operation).inspect_err(|_| cannot_write = true);
        let listed = core.inventory(&is_sound, &mut |item| match item {
            Item::Queue {
                id,
                name,
                last_sequence,
            } => {
                names.extend((id != QUEUE_ID).then_some((id, name)));
                keep(&Operation::Counter {
                    queue: id,
                    sequence: last_sequence,
                })
            }
            Item::Message(put) => keep(&Operation::Put(put)),
            Item::Lost {
                queue: QUEUE_ID, ..
            } => Err(crate::region::damaged("a value")),
            Item::Lost {
                queue,
                sequence,
                position,
            } => {
                gone.entry((self.ledger.finding_at(position), queue))
                    .or_default()
                    .add(sequence);
                Ok(())
            }
        });
        match listed {
            Err(error) if cannot_write => return Err(error),
            Err(error) => return Ok(Err(error)),
            Ok(()) => {}
        }
        haul.finish(self.limits, &names, &mut self.salvaged)?;
        let findings = &mut self.ledger.findings;
        findings
            .iter_mut()
            .for_each(|finding| finding.effects.clear());
        for ((finding, queue), sequences) in gone {
            let finding = finding.unwrap_or_else(|| {
                let cause = "the region has messages that are not in the journal";
                findings.push(Finding::new(
                    Severity::Damage,
                    self.source.folder().into(),
                    cause,
                ));
                findings.len() - 1
            });
            findings[finding].effects.push(effect(
                Subject::Messages(names[&queue].clone()),
                Fate::Gone,
                &sequences,
            ));
        }
        Ok(Ok(()))
    }
}

impl Hub {
    /// Makes hub `new` from all that is sound in hub `name`, which is left as it is. No program
    /// may be attached to it. The new hub has the old one's settings, owner and group.
    pub fn salvage(location: &Location, name: &str, new: &str) -> Result<Salvaged> {
        Self::salvage_and(location, name, new, || Ok(()))
    }

    /// Like `salvage`, but the new hub takes the name, and the damaged one becomes `old`, before any
    /// program can attach to it again.
    pub fn salvage_in_place(location: &Location, name: &str, old: &str) -> Result<Salvaged> {
        let (place, aside) = (location.folder_of(name)?, location.folder_of(old)?);
        let swap = || {
            publish::exchange(&place, &aside).map_err(|cause| {
                Error::io(
                    format_args!("give the name {name} to the new hub, which was made as {old}"),
                    &cause,
                )
            })?;
            sync_way_to(&place).and_then(|()| std::fs::File::open(&location.containers)?.sync_all()).map_err(|cause| {
            let detail = format!("the new hub is {name} and the damaged one {old}, but that may not survive a power cut: {cause}");
            Error::new(ErrorKind::OutcomeUnknown, detail)
        })
        };
        let mut salvaged = Self::salvage_and(location, name, old, swap)?;
        for finding in &mut salvaged.findings {
            if let Ok(file) = finding.file.strip_prefix(&place) {
                finding.file = aside.join(file);
            }
        }
        Ok(salvaged)
    }

    fn salvage_and(
        location: &Location,
        name: &str,
        new: &str,
        under_gate: impl FnOnce() -> Result<()>,
    ) -> Result<Salvaged> {
        let source = Source::open(location, name)?;
        // Keeps programs out, unless the file is lost or read-only, which keeps them out too.
        let gate = source
            .slots
            .as_ref()
            .and_then(|slots| enter_gate(slots).ok());
        if source.in_use() || matches!(gate, Some(None)) {
            let detail = format!(
                "programs are attached to hub {name}; stop them first, and leave its region in place"
            );
            return Err(Error::new(ErrorKind::HubInUse, detail));
        }
        let draft = Draft::begin(location, new, Ownership::like(&source.metadata()?), false)?;
        let mut ledger = Ledger::new(source.folder().into());
        let stored = source.scan(&mut ledger)?;
        let (verdict, limits) = (
            ledger.judge(),
            stored.filter(|limits| are_possible(*limits)),
        );
        let mut salvage = Salvage {
            source: &source,
            disk: &*draft.disk,
            limits: limits.map_or_else(|| HubConfig::default().limits(), Ok)?,
            ledger,
            salvaged: Salvaged {
                default_settings: limits.is_none(),
                ..Salvaged::default()
            },
        };
        let has_losses = salvage
            .ledger
            .findings
            .iter()
            .any(|finding| !finding.effects.is_empty());
        let mut missed = Vec::new();
        if let Some(remains) = Remains::find(&source, &draft, salvage.limits, &mut missed)? {
            let saved = if has_losses {
                salvage.save_region(&remains.core)?
            } else {
                Ok(())
            };
            salvage.salvaged.used_region = has_losses && saved.is_ok();
            let counted = remains
                .core
                .count_unjournaled()
                .map(|count| salvage.salvaged.left_in_region = count);
            missed.extend(saved.and(counted).err().map(|error| remains.failed(&error)));
        }
        salvage.salvaged.missed_region = !missed.is_empty();
        if !salvage.salvaged.used_region {
            salvage.save_journal(&verdict)?;
        }
        let mut salvaged = Salvaged {
            findings: salvage.ledger.findings,
            ..salvage.salvaged
        };
        salvaged.findings.extend(source.other_findings(stored));
        salvaged.findings.extend(missed);
        salvaged.raised_limit = draft.publish(None)?;
        under_gate()?;
        Ok(salvaged)
    }
}
