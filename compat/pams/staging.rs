//! Where a post's writes go: straight to their queues, or into the router's transaction.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::group::Address;
use super::letter::{Keeping, Letter};
use crate::hub::{Outgoing, Properties, Timestamp, Transaction, Writer};
use crate::sys::process::lock;

/// The arrival of one message from another host.
pub struct Arrival {
    pub transaction: Transaction,
    pub source_node: Vec<u8>,
    pub destination_node: Vec<u8>,
    pub first_written: Option<Timestamp>,
    /// Queues for which the transaction stores messages, which nobody else can see yet.
    pub stored_for: BTreeSet<Address>,
}

#[derive(Clone, Default)]
pub struct Staging(pub Option<Arc<Mutex<Arrival>>>);

impl Staging {
    #[inline(always)]
    pub fn is_direct(&self) -> bool {
        self.0.is_none()
    }

    pub fn note_stored(&self, target: Address) {
        if let Some(arrival) = &self.0 {
            lock(arrival).stored_for.insert(target);
        }
    }

    pub fn has_stored_for(&self, target: Address) -> bool {
        self.0
            .as_ref()
            .is_some_and(|arrival| lock(arrival).stored_for.contains(&target))
    }

    #[inline(never)]
    pub fn write(
        &self,
        queue: &Writer,
        letter: &Letter<'_>,
        keeping: Keeping,
    ) -> crate::Result<()> {
        let Some(arrival) = &self.0 else {
            return letter.write(queue, keeping);
        };
        let arrival = &mut *lock(arrival);
        letter.outgoing(keeping, |message| {
            let mut message = Outgoing { ..*message };
            // What goes back to the sender gets its nodes there.
            if !letter.is_on_its_way_back() {
                message.properties = Properties {
                    source_node: &arrival.source_node,
                    destination_node: &arrival.destination_node,
                    first_written: arrival.first_written,
                    ..message.properties
                };
            }
            match keeping {
                // A full queue must refuse this message now, and not all of them at the commit.
                Keeping::WithinQuota => arrival.transaction.write_reserving(queue, &message),
                _ => arrival.transaction.write(queue, &message),
            }
        })
    }
}
