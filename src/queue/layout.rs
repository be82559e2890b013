//! A queue's structures in shared memory.
//!
//! A queue is a list of chunks, each a run of entries. Writers append at the tail under one lock;
//! readers change the entries' state words under another. The list, the tail and the state words
//! are the truth. Everything else on the readers' side can be worked out from them again.

use crate::region::bell::Sleepers;
use crate::region::{Block, Lock, MAX_BLOCK_BYTES, Text, Word, shared};

pub const QUEUES_PER_PAGE: usize = 63;
pub const RECORD_MARK: u64 = u64::from_le_bytes(*b"IQRQUEUE");
/// In place of the seal, so that a queue whose id was overwritten does not pass for a deleted one.
pub const DELETED_MARK: u64 = u64::from_le_bytes(*b"DELETED!");
pub const CHUNK_HEADER_BYTES: u64 = size_of::<Chunk>() as u64;
pub const ENTRY_HEADER_BYTES: u64 = size_of::<EntryHeader>() as u64;
/// In a seat: the reader admits no other.
pub const ALONE: u64 = 1 << 32;
/// In a seat: the reader takes no more, so it is in nobody's way.
pub const RETIRED: u64 = 1 << 33;
/// Where the bytes start in a block of a long body.
pub const BODY_BLOCK_HEADER_BYTES: u64 = 64;
/// How much of a long body one block holds.
pub const PIECE_BYTES: usize = (MAX_BLOCK_BYTES - BODY_BLOCK_HEADER_BYTES) as usize;

const _: () = assert!(size_of::<QueuePage>() as u64 <= MAX_BLOCK_BYTES);
const _: () =
    assert!(crate::region::layout::QUEUE_PAGES * QUEUES_PER_PAGE > super::MAX_QUEUES as usize);
const _: () = assert!(ENTRY_HEADER_BYTES == 64 && CHUNK_HEADER_BYTES == 128);

shared! {
    /// Never freed, so a queue's locks stay valid for whoever still looks at a deleted one.
    pub struct QueuePage {
        pub block: Block,
        /// A checksum of each record's last name, for a quick search that needs no index.
pub names: [Word; QUEUES_PER_PAGE],
pub queues: [QueueRecord; QUEUES_PER_PAGE],
    }

    pub struct QueueRecord {
        pub settings: Settings,
        pub writing: Writing,
        pub published: Published,
        pub reading: Reading,
        pub name: Text<32>,
    }

    /// Read for each message and seldom written. A limit of `u64::MAX` is none.
    #[repr(align(128))]
    pub struct Settings {
        /// Zero while the record is free.
        pub id: Word,
/// Always `RECORD_MARK`, so that a record that was wiped does not pass for a free one.
pub mark: Word,
        /// With their complement above, so that zeros do not pass for a queue in memory.
        pub flags: Word,
        pub max_messages: Word,
        pub max_bytes: Word,
        pub max_message_bytes: Word,
        pub max_readers: Word,
        pub stale_after: Word,
        /// Over all of the above.
        pub seal: Word,
        pub readers: Word,
        /// The only priority seen so far plus one, or zero for none. Once there have been two:
        /// `MIXED_PRIORITIES`, and a sequence number before which there was only one.
        pub priorities: Word,
        pub has_expiring: Word,
        pub deleting: Word,
        /// The attachment that a temporary queue ends with.
        pub owner: Word,
        /// When anyone last asked whether the readers live, and whether those that hold messages do.
        pub readers_probed: Word,
        pub holders_probed: Word,
    }

    #[repr(align(128))]
    pub struct Writing {
        pub lock: Lock,
        pub last_sequence: Word,
        pub bytes: Word,
        /// What the two above become once the tail reaches `staged_tail`.
        pub staged_tail: Word,
        /// Inverted. Between writes it vouches for `last_sequence`.
        pub staged_sequence: Word,
        pub staged_bytes: Word,
        /// The readers' counts when last seen, which spares a look at their cache line.
        pub known_removed: Word,
        pub known_removed_bytes: Word,
        pub reserved: Word,
        pub reserved_bytes: Word,
        pub last_write: Word,
        pub journal_bytes: Word,
        /// The newest segment that shows how far the sequence numbers have got, or zero.
        pub counter_segment: Word,
        pub connections: Word,
        pub reap_at_count: Word,
        pub sequence_at_reset: Word,
        /// Writes that were replicated, or discarded for want of a reader.
        pub passed_on: Word,
        pub discarded: Word,
        /// No message before this one has a correlation id. Zero while none has.
        pub correlated_from: Word,
    }

    #[repr(align(128))]
    pub struct Published {
        /// Where the next entry goes. Storing it is what makes a message exist.
        pub tail: Word,
        pub sleepers: Sleepers,
    }

    #[repr(align(128))]
    pub struct Reading {
        pub lock: Lock,
        pub known_tail: Word,
        /// No message before this is ready.
        pub cursor: Cursor,
        pub read: Word,
        pub last_read: Word,
        pub last_acknowledge: Word,
        pub last_transit: Word,
        /// In microseconds, which last for half a million years.
        pub total_transit: Word,
        /// The depth is `last_sequence` less this.
        pub removed: Word,
        pub removed_bytes: Word,
        pub removed_journal_bytes: Word,
        pub lost: Word,
        pub chunks: Word,
        pub chunks_freed: Word,
        /// Set by the commit that removes the entries marked as doomed.
        pub doom_committed: Word,
        pub connections: Word,
        pub turn: Turn,
        pub index: IndexState,
    }

    /// Tells a repair where to look, so that it need not read every entry.
    pub struct Turn {
        /// The sequence number of the entry whose state was changed last, or is about to be.
        pub changing: Word,
        /// No entry after this one has ever been anything but ready.
        pub reach: Word,
        /// What the counts of removed messages are once that entry is gone.
        pub removed: Word,
        pub removed_bytes: Word,
        pub removed_journal_bytes: Word,
    }

    pub struct Cursor {
        pub spot: Word,
        /// The sequence number of the last entry before the spot.
        pub passed: Word,
    }

    pub struct IndexState {
        /// A bit for each kind of key that some reader has needed.
        pub kinds: Word,
        /// The ready messages before this are in the tree.
        pub cursor: Cursor,
        pub root: Word,
        pub nodes: Word,
        pub node_count: Word,
        pub free_nodes: Word,
        /// The node that is gaining or losing an item, or zero.
        pub changing: Word,
    }

    #[repr(align(64))]
    pub struct Chunk {
        pub block: Block,
        /// Where its entries end. It means something only once the tail has left the chunk.
        pub used: Word,
        /// The blocks of a long body, which belongs to the chunk's first entry.
        pub body: Word,
        pub opened: Word,
        pub previous: Word,
        /// Equals `used` when every entry is gone.
        pub gone: Word,
        /// How many of its entries are held or doomed; never too few.
        pub claimed: Word,
        /// No entry here needs an older segment of the journal.
        pub oldest_segment: Word,
    }

    /// Followed by the properties, then by the body unless that lies elsewhere.
    #[repr(align(64))]
    pub struct EntryHeader {
        pub shape: Word,
        pub sequence: Word,
        pub written: Word,
        pub state: Word,
        pub body_bytes: Word,
        /// The rest is set only where the flags call for it.
        pub log: Word,
        pub epoch: Word,
        /// Of a durable message: that of the header and properties above that of the body.
        /// Of any other, its queue's id, since a misled allocator gives two queues one chunk.
        pub checksum: Word,
    }

    pub struct ConnectionRecord {
        pub block: Block,
        pub owner: Word,
        /// A reader's seat plus one, below `ALONE` and `RETIRED`; zero for writers and browsers.
        pub seat: Word,
        pub held: Word,
        pub abandoned: Word,
        pub reserved: Word,
        pub reserved_bytes: Word,
    }
}
