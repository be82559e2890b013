//! The start of the region. Fields that different parties write sit on different cache lines.

use std::sync::atomic::AtomicU32;

use super::lock::Lock;
use super::memory::shared;
use super::pool::{MAX_BLOCK_BYTES, Pool};
use super::rounds::Rounds;
use super::word::{Text, Word};

pub const MAGIC: u64 = u64::from_le_bytes(*b"IQRREGN\0");
pub const VERSION: u64 = 4;
pub const SLOTS: usize = 4096;
pub const BELLS: usize = 64;
pub const NOTE_STORES: usize = 2048;
pub const TALLIED_SEGMENTS: usize = 2048;
pub const QUEUE_PAGES: usize = 1041;
pub const HEAP_START: u64 = (size_of::<Header>() as u64).next_multiple_of(MAX_BLOCK_BYTES);

shared! {
    pub struct Header {
        /// Stored last, when the region has been built.
        pub magic: Word,
        pub version: Word,
        pub epoch: Word,
        pub built: Word,
        pub time_offset: Word,
        /// Past this much memory in use, durable bodies stay in the journal alone.
        pub cache_limit: Word,
        pub next_slot: Word,
        pub pool: Pool,
        pub journal: JournalState,
        pub directory: DirectoryState,
        pub bells: [Bell; BELLS],
        pub slots: [Slot; SLOTS],
    }

    #[repr(align(64))]
    pub struct Bell {
        pub rings: AtomicU32,
    }

    /// One attachment. It is alive while its byte of the container's `slots` file is locked.
    pub struct Slot {
        pub generation: Word,
        pub process_id: Word,
        pub process_name: Text<2>,
    }

    /// A store to make, or to take back.
    pub struct Store {
        pub offset: Word,
        pub value: Word,
    }

    #[repr(align(128))]
    pub struct DirectoryState {
        pub lock: Lock,
        /// Goes up with each change to a definition.
        pub version: Word,
        /// Queue numbers below this have a record.
        pub numbers: Word,
        /// No number below this is free.
        pub first_free: Word,
        pub next_swept: Word,
        pub last_tidied: Word,
        pub pages: [Word; QUEUE_PAGES],
    }

    #[repr(align(128))]
    pub struct JournalState {
        /// The live messages in each segment, by its number modulo the length. It comes first, so
        /// that a run of zeros cannot cover both it and the queues without breaking the seal.
        pub tally: [Word; TALLIED_SEGMENTS],
        pub append: AppendState,
        pub sync: SyncState,
        pub segments: SegmentState,
        pub note: [Store; NOTE_STORES],
    }

    #[repr(align(128))]
    pub struct AppendState {
        pub lock: Lock,
        /// Where the next record goes.
        pub end: Word,
        /// Of the segment that `end` is in.
        pub segment_bytes: Word,
        pub segment_salt: Word,
        /// The start of the last record.
        pub last_change: Word,
        /// The end of the last record that changed anything.
        pub changes_end: Word,
        /// Messages in the journal that have yet to be removed; never too few.
        pub live_messages: Word,
        /// Over `end`, `segment_bytes`, `segment_salt` and `live_messages`.
        pub seal: Word,
        /// Bytes that messages have ever taken. Less `released`, it is what they take now.
        pub admitted: Word,
        /// How many of the note's stores belong to a commit under way, below a seal of that number.
        pub note_stores: Word,
        /// The record that decides that commit; no bytes if it has none.
        pub note_position: Word,
        pub note_bytes: Word,
    }

    #[repr(align(128))]
    pub struct SyncState {
        pub rounds: Rounds,
        /// Everything before this is on disk.
        pub durable: Word,
        /// Seals of `durable` and of its last or next value, since the two words change apart.
        pub seals: Word,
        /// What the last few syncs carried, on average.
        pub usual_bytes: Word,
    }

    #[repr(align(128))]
    pub struct SegmentState {
        pub lock: Lock,
        pub cleaner: Lock,
        /// The room in the segments after the current one.
        pub spare_bytes: Word,
        /// Bytes of the journal that were ever set free, and that count at the last cleanings.
        pub released: Word,
        pub released_when_cleaned: Word,
        pub released_when_compacted: Word,
        pub released_when_stuck: Word,
        pub segment_when_cleaned: Word,
    }
}
