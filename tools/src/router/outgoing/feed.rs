//! A queue that is being sent from.

use iqr::hub::{Hub, QueueInfo, Reader};
use iqr::{Error, ErrorKind};

pub struct Feed {
    pub reader: Reader,
    pub info: QueueInfo,
    /// It has one node's messages in doubt, and is done with when it is empty.
    pub is_doubt: bool,
}

impl Feed {
    pub fn open(hub: &Hub, queue: &str, is_doubt: bool) -> iqr::Result<Self> {
        let reader = hub.reader(queue)?.ignoring_delivery_limit();
        let info = reader.info()?;
        // What a second reader puts back would come out of order, and be taken for delivered.
        if info.config.max_readers != 1 {
            let cause =
                format!("queue {queue} allows a second reader; a routed queue needs /NODUAL");
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        Ok(Self {
            reader,
            info,
            is_doubt,
        })
    }
}
