//! Finds a connection from a call's arguments, or finds which of them is wrong.

use super::{Connection, HANDLES, hub};
use crate::vms::descriptor::Span;
use crate::vms::failure::{Outcome, fail};
use crate::vms::name;
use crate::vms::records::HBKDEF;

/// The arguments that name a connection.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub block: HBKDEF,
    pub queue: Option<&'a Span>,
    pub index: u32,
}

/// A short name is compared by its two ends, which costs less than a call.
#[inline(always)]
fn is_same(given: &[u8], known: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(name: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (name.first_chunk(), name.last_chunk())
    }
    given.len() == known.len()
        && match given.len() {
            8..=16 => ends::<8>(given) == ends(known),
            4..8 => ends::<4>(given) == ends(known),
            2..4 => ends::<2>(given) == ends(known),
            _ => given == known,
        }
}

#[inline(never)]
fn is_spelled_otherwise(given: &[u8], connection: &Connection) -> bool {
    name::matches(given, &connection.queue)
}

impl<'a> Named<'a> {
    #[inline]
    pub fn new(block: HBKDEF, queue: &'a Span, index: u32) -> Self {
        Self {
            block,
            queue: Some(queue),
            index,
        }
    }

    #[inline(always)]
    fn fits(self, connection: &Connection) -> bool {
        connection.index == self.index
            && connection.block == self.block
            && match self.queue {
                Some(given) => {
                    is_same(given.bytes(), &connection.spelling)
                        || is_spelled_otherwise(given.bytes(), connection)
                }
                None => true,
            }
    }

    /// Other threads may use the connection meanwhile, so that their writes share a sync.
    #[inline]
    pub fn shared<T>(self, work: impl FnOnce(&Connection) -> Outcome<T>) -> Outcome<T> {
        self.if_shared(|connection| Some(work(connection)))
            .unwrap_or_else(|| self.refuse())
    }

    #[inline]
    pub fn exclusive<T>(self, work: impl FnOnce(&mut Connection) -> Outcome<T>) -> Outcome<T> {
        self.if_exclusive(|connection| Some(work(connection)))
            .unwrap_or_else(|| self.refuse())
    }

    /// `None` if there is no such connection.
    #[inline(always)]
    pub fn if_shared<T>(self, work: impl FnOnce(&Connection) -> Option<T>) -> Option<T> {
        let slot = HANDLES.get().slot(self.index)?.0.shared();
        let connection = slot.as_ref()?;
        if self.fits(connection) {
            work(connection)
        } else {
            None
        }
    }

    #[inline(always)]
    pub fn if_exclusive<T>(self, work: impl FnOnce(&mut Connection) -> Option<T>) -> Option<T> {
        let mut slot = HANDLES.get().slot(self.index)?.0.exclusive();
        let connection = slot.as_mut()?;
        if self.fits(connection) {
            work(connection)
        } else {
            None
        }
    }

    pub fn disconnect(self) -> Outcome<()> {
        self.shared(|_| Ok(()))?;
        if HANDLES.get().end_connection(self.index) {
            Ok(())
        } else {
            self.refuse()
        }
    }

    /// Finds which argument is wrong.
    #[cold]
    fn refuse<T>(self) -> Outcome<T> {
        hub(self.block)?;
        let given = self
            .queue
            .map(|queue| name::queue(queue.bytes()))
            .transpose()?;
        let index = self.index;
        let slot = HANDLES.get().slot(index).map(|slot| slot.0.exclusive());
        match (
            slot.as_ref()
                .and_then(|slot| slot.as_ref())
                .filter(|c| c.index == index),
            given,
        ) {
            (Some(connection), _) if connection.block != self.block => {
                fail!(WRONGHUB, "queue index {index} came from another hub block")
            }
            (Some(connection), Some(given)) => {
                fail!(
                    WRONGQUEUE,
                    "queue index {index} is for {}, not {given}",
                    connection.queue
                )
            }
            _ => fail!(
                INVQIDX,
                "{index} is not the index of a connection of this process"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_same;

    #[test]
    fn names_that_differ_in_any_byte_or_in_length_are_told_apart() {
        for length in 0..40 {
            let name = vec![b'A'; length];
            assert!(is_same(&name, &name.clone()));
            assert!(!is_same(&name, &vec![b'A'; length + 1]));
            for at in 0..length {
                let mut other = name.clone();
                other[at] = b'B';
                assert!(!is_same(&name, &other), "byte {at} of {length}");
            }
        }
    }
}
