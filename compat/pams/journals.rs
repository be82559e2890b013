//! The dead-letter and post-confirmation journals, which are journaled queues of the group's hub.

use std::collections::BTreeMap;

use super::failure::{Outcome, refuse};
use super::group::Group;
use crate::hub::{Browser, Message, QueueConfig, Writer};

const MAX_OPEN: usize = 64;

#[derive(Clone, Copy)]
pub enum Journal {
    DeadLetters,
    Confirmed,
}

/// A journaled queue of the library's own, unless it exists.
pub fn add_journal(group: &Group, name: &str, description: &str) -> Outcome<()> {
    let config = QueueConfig {
        description: description.into(),
        journaled: true,
        max_readers: 1,
        ..QueueConfig::default()
    };
    group.hub.add_queue(name, &config)?;
    Ok(())
}

impl Journal {
    /// By the file type or logical name that MessageQ used.
    pub fn named(file: &[u8]) -> Outcome<Self> {
        let kind = file
            .windows(3)
            .rev()
            .find_map(|letters| match &*letters.to_ascii_uppercase() {
                b"DLJ" => Some(Self::DeadLetters),
                b"PCJ" => Some(Self::Confirmed),
                _ => None,
            });
        match kind {
            Some(kind) => Ok(kind),
            None => refuse!(
                NOSUCHPCJ,
                "\"{}\" has neither DLJ nor PCJ in it",
                file.escape_ascii()
            ),
        }
    }

    fn queue(self, group: &Group) -> Outcome<&'static str> {
        let (name, description) = match self {
            Self::DeadLetters => ("DMQ_DLJ", "Dead-letter journal"),
            Self::Confirmed => ("DMQ_PCJ", "Post-confirmation journal"),
        };
        add_journal(group, name, description)?;
        Ok(name)
    }

    pub fn writer(self, group: &Group) -> Outcome<Writer> {
        Ok(group.hub.writer(self.queue(group)?)?)
    }
}

struct OpenJournal {
    browser: Browser,
    /// It did not fit the program's area.
    refused: Option<Message>,
}

#[derive(Default)]
pub struct OpenJournals {
    by_handle: BTreeMap<i32, OpenJournal>,
    last_handle: i32,
}

impl OpenJournals {
    pub fn open(&mut self, group: &Group, journal: Journal) -> Outcome<i32> {
        if self.by_handle.len() == MAX_OPEN {
            refuse!(NOMOREJH, "{MAX_OPEN} journals are open already");
        }
        let browser = group.hub.browser(journal.queue(group)?)?;
        self.last_handle = self.last_handle % i32::MAX + 1;
        self.by_handle.insert(
            self.last_handle,
            OpenJournal {
                browser,
                refused: None,
            },
        );
        Ok(self.last_handle)
    }

    fn find(&mut self, handle: i32) -> Outcome<&mut OpenJournal> {
        match self.by_handle.get_mut(&handle) {
            Some(journal) => Ok(journal),
            None => refuse!(INVJH, "no open journal has the handle {handle}"),
        }
    }

    /// Shows the next message, and the same one again if `show` fails. False at the end.
    pub fn read(
        &mut self,
        handle: i32,
        show: impl FnOnce(&Message) -> Outcome<()>,
    ) -> Outcome<bool> {
        let journal = self.find(handle)?;
        let next = journal
            .refused
            .take()
            .map_or_else(|| journal.browser.next_message(), |again| Ok(Some(again)))?;
        let Some(message) = next else {
            return Ok(false);
        };
        show(&message)
            .map(|()| true)
            .inspect_err(|_| journal.refused = Some(message))
    }

    pub fn close(&mut self, handle: i32) -> Outcome<()> {
        self.find(handle)?;
        self.by_handle.remove(&handle);
        Ok(())
    }
}
