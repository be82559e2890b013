//! Record queues, as Code Magus's recio access methods have them. `docs/recio.md` describes them.

mod open_string;
mod store;
mod stream;

pub use open_string::{EmptyAction, Method, OpenString};
pub use store::{History, serve_dequeue, serve_enqueue};
pub use stream::RecordStream;
