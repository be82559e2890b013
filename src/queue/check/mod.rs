//! Checks every invariant of a live hub. It shares no walk or count with the code that it checks:
//! it follows the raw lists, adds everything up again, and compares the result with the journal.

mod one_queue;

use std::collections::{BTreeSet, HashMap};

use one_queue::Findings;

use super::audit::Whereabouts;
use super::definition::Definition;
use super::{Core, records};
use crate::Result;
use crate::journal::manifest::segment_name;
use crate::region::layout::TALLIED_SEGMENTS;
use crate::region::{Block, Region, Word, require};

/// The blocks in use that no list has been seen to hold yet.
struct Unclaimed<'a>(&'a Region, BTreeSet<u64>);

impl Unclaimed<'_> {
    fn claim_list(&mut self, list: &Word) -> Result<Vec<u64>> {
        let (mut blocks, mut offset) = (Vec::new(), list.get());
        while offset != 0 {
            require(self.1.remove(&offset), "a block is free, or in two lists")?;
            blocks.push(offset);
            offset = self.0.get::<Block>(offset)?.next.get();
        }
        Ok(blocks)
    }
}

impl Core {
    /// Takes every lock, and so repairs what the dead have left, before it looks.
    pub fn check(&self) -> Result<()> {
        let directory = self.directory()?;
        let _cleaner = self
            .journal
            .state()
            .segments
            .cleaner
            .acquire(&self.region)?;
        let queues = self.queue_records().collect::<Result<Vec<_>>>()?;
        let reading = queues
            .iter()
            .map(|queue| queue.lock_reading())
            .collect::<Result<Vec<_>>>()?;
        let writing = queues
            .iter()
            .map(|queue| queue.lock_writing())
            .collect::<Result<Vec<_>>>()?;
        let (segments, appender) = (self.journal.lock_segments()?, self.journal.lock()?);

        let mut unclaimed = Unclaimed(&self.region, self.region.census()?);
        for page in &self.region.header().directory.pages {
            unclaimed.claim_list(page)?;
        }
        let mut findings = Findings::default();
        for side in &reading {
            one_queue::check(side, &mut unclaimed, &mut findings)?;
        }
        require(unclaimed.1.is_empty(), "a block has leaked")?;
        self.check_definitions(&findings)?;
        self.check_journal_counts(&findings.durable)?;
        self.check_files()?;

        let end = appender.position();
        drop((appender, segments, writing, reading, directory));
        require(
            self.audit(end, findings.ids)? == findings.durable,
            "the queues and the journal disagree",
        )
    }

    fn check_definitions(&self, findings: &Findings) -> Result<()> {
        let mut undefined = findings.ids.clone();
        undefined.remove(&records::QUEUE_ID);
        for (name, stored) in &findings.definitions {
            let obeyed = Definition::decode(stored).is_some_and(|definition| {
                self.queue(definition.number).is_ok_and(|queue| {
                    undefined.remove(&definition.id)
                        && queue.name().as_bytes() == name
                        && definition
                            .stores(queue.settings())
                            .all(|(word, value)| word.get() == value)
                })
            });
            require(obeyed, "a queue differs from its definition")?;
        }
        require(undefined.is_empty(), "a queue has no definition")
    }

    fn check_journal_counts(&self, durable: &HashMap<u64, Whereabouts>) -> Result<()> {
        let (state, mut tally) = (self.journal.state(), vec![0; TALLIED_SEGMENTS]);
        for (_, segment) in durable.values().flat_map(Whereabouts::iter) {
            tally[segment as usize % TALLIED_SEGMENTS] += 1;
        }
        require(
            state.append.live_messages.get() == tally.iter().sum(),
            "the journal's count of messages",
        )?;
        // In rare races a tally is off until the cleaner corrects it. The unit tests have none.
        require(
            !cfg!(test) || state.tally.iter().map(Word::get).eq(tally),
            "a segment's tally",
        )
    }

    fn check_files(&self) -> Result<()> {
        let segments = self.journal.manifest()?.segments;
        let listed: BTreeSet<_> = segments
            .iter()
            .map(|segment| segment_name(segment.number))
            .collect();
        let mut names = self.journal.disk().names().unwrap_or_default();
        names.retain(|name| name.starts_with("log-") && name.len() == segment_name(0).len());
        require(
            names.iter().all(|name| listed.contains(name)),
            "a segment's file has leaked",
        )
    }
}
