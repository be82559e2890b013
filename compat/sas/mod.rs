//! Indirect messaging, as SAS/CONNECT has it. `docs/sas.md` describes it.

mod letter;
mod queue;
mod store;
mod terms;

pub(crate) use letter::{Attachment, Letter, MAX_ITEMS, Value};
pub(crate) use queue::{Arrival, Queue, Station};
pub use store::serve;
pub(crate) use terms::disposal;
