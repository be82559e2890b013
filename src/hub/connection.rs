//! One connection to a queue, which keeps the queue in being.

use std::sync::Arc;

use super::attachment::Attachment;
use crate::queue::Queue;
use crate::queue::info::QueueInfo;
use crate::queue::lane::Lane;
use crate::{Error, ErrorKind, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    ReadAlone,
    Browse,
    Write,
}

pub struct Connection {
    pub attachment: Arc<Attachment>,
    pub number: u32,
    pub queue_id: u64,
    queue_offset: u64,
    /// Of its record in the region.
    pub offset: u64,
    purpose: Purpose,
}

impl Connection {
    pub fn open(attachment: &Arc<Attachment>, name: &str, purpose: Purpose) -> Result<Arc<Self>> {
        let directory = attachment.core.directory()?;
        let (queue, definition) = directory.require_active(name)?;
        if definition.config.replicating && purpose != Purpose::Write {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                format!("queue {name} replicates and holds nothing; read one of its targets"),
            ));
        }
        Self::to(attachment, queue, purpose)
    }

    /// The caller holds the directory, and must not drop the connection until it has let go.
    pub fn to(
        attachment: &Arc<Attachment>,
        queue: Queue<'_>,
        purpose: Purpose,
    ) -> Result<Arc<Self>> {
        let offset = match purpose {
            Purpose::Read => queue.connect_reader(false)?,
            Purpose::ReadAlone => queue.connect_reader(true)?,
            Purpose::Browse => queue.connect_browser()?,
            Purpose::Write => queue.connect_writer()?,
        };
        Ok(Arc::new(Self {
            attachment: attachment.clone(),
            number: queue.number,
            queue_id: queue.id(),
            queue_offset: queue.offset(),
            offset,
            purpose,
        }))
    }

    #[inline]
    pub fn queue(&self) -> Result<Queue<'_>> {
        self.attachment.core.queue(self.number)
    }

    #[inline(always)]
    pub fn lane(&self) -> Option<Lane<'_>> {
        self.attachment.core.lane(self.number, self.queue_offset)
    }

    pub fn info(&self) -> Result<QueueInfo> {
        self.attachment.core.queue_info(&self.queue()?.name())
    }

    fn close(&self) -> Result<()> {
        let queue = self.queue()?;
        let left = match self.purpose {
            Purpose::Write => queue.disconnect_writer(self.offset),
            _ => queue.disconnect_reader(self.offset),
        };
        match left {
            Err(error) if error.kind() == ErrorKind::Stalled => return queue.abandon(self.offset),
            left => left?,
        }
        if queue.is_deleting() {
            self.attachment.core.directory()?.sweep(queue)?;
            self.attachment.core.maintain()?;
        }
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // If this fails, the others clean up once the attachment has ended.
        let _ = self.close();
    }
}
