//! A plain queue, as the end of a lane.

use iqr::ErrorKind;
use iqr::hub::{Outgoing, Transaction, Writer};

use super::{Sink, Staged};
use crate::bridge::lane::Lane;
use crate::bridge::plan::Share;
use crate::bridge::sharing;
use crate::bridge::trouble::{Attempt, Trouble};
use crate::commands::names::existing_queue;

pub struct QueueSink {
    /// As in the file.
    name: String,
    share: Option<Share>,
    writer: Option<Writer>,
}

impl QueueSink {
    pub fn new(name: &str, share: Option<Share>) -> Self {
        Self {
            name: name.into(),
            share,
            writer: None,
        }
    }

    fn writer(&self) -> &Writer {
        self.writer.as_ref().expect("the sink is open")
    }
}

impl Sink for QueueSink {
    fn open(&mut self, lane: &Lane) -> Attempt {
        self.writer = Some(
            lane.hub()
                .writer(&existing_queue(lane.hub(), &self.name)?)?,
        );
        Ok(())
    }

    fn close(&mut self) {
        self.writer = None;
    }

    /// A deleted queue would take messages until we let go of it, and then go with them.
    fn check(&self) -> Attempt {
        match self.writer().is_deleting() {
            true => Err(Trouble(format!("queue {} has been deleted", self.name))),
            false => Ok(()),
        }
    }

    fn appetite(&mut self, lane: &Lane) -> Attempt<Result<usize, String>> {
        let share = self.share.expect("only a shared lane asks");
        sharing::appetite(lane.hub(), &self.writer().info()?, share)
    }

    fn stage(
        &mut self,
        _: &Lane,
        transaction: &mut Transaction,
        mut message: Outgoing<'_>,
    ) -> Attempt<Staged> {
        if self.share.is_some() {
            message.properties.origin = sharing::PULLED;
        }
        match transaction.write(self.writer(), &message) {
            Ok(()) => Ok(Staged::Delivered),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::MessageTooLarge | ErrorKind::InvalidArgument
                ) =>
            {
                Ok(Staged::Unfit(error.to_string()))
            }
            Err(error) => Err(error.into()),
        }
    }
}
