//! The records and constants that programs compile against.
//!
//! `build.rs` turns this file into C and Fortran, so the comments address their programmers.
//! A name shaped like `hdr_w_len` or `MQD_M_TIMED` is also given its VMS spelling, `hdr$w_len`.
#![allow(non_snake_case)]

/// Messages survive a crash. Fixed when the queue is added.
pub const MQD_M_JOURNALED: u32 = 1;
/// Holds nothing: a write goes to each target. Fixed when the queue is added.
pub const MQD_M_REPLICATING: u32 = 2;
/// A message older than the stale time is dropped.
pub const MQD_M_TIMED: u32 = 4;
/// A write while no reader is connected succeeds, and is discarded.
pub const MQD_M_READER: u32 = 8;
/// A read acknowledges by itself.
pub const MQD_M_ACKREAD: u32 = 16;
/// A second reader may connect.
pub const MQD_M_DUALREAD: u32 = 32;
/// When the queue is full, the oldest message makes room.
pub const MQD_M_VOLATILE: u32 = 64;
/// To iqr_modify_q: leave the flags as they are.
pub const MQD_M_NOCHANGE: u32 = 128;
/// From iqr_message_info: deleted, and goes when its last user leaves.
pub const MQD_M_DELETING: u32 = 256;

/// The size of HDRDEF.
pub const HDR_K_SIZ: u32 = 34;
/// The header's sequence number starts again at 0 after this.
pub const HDR_K_MAXSEQ: u32 = 9999;

/// An event flag number that stands for no flag.
pub const EFN_C_ENF: u32 = 128;

/// A byte of text.
pub type Character = u8;

/// A hub block, filled by iqr_attach_h.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct HBKDEF {
    /// Private to the library.
    pub hbk_l_handle: [u32; 2],
}

/// The header that comes before a message's body.
#[repr(C, packed)]
#[derive(Debug, Clone, Copy)]
pub struct HDRDEF {
    /// Source node; blank if local.
    pub hdr_c_snm: [Character; 6],
    /// Destination node; blank if local.
    pub hdr_c_dnm: [Character; 6],
    /// Hub time of the read.
    pub hdr_q_offqt: [u32; 2],
    /// Message type; type 1 is never dropped to make room.
    pub hdr_w_type: u16,
    /// Hub time of the first write.
    pub hdr_q_onqt: [u32; 2],
    /// Bytes of body, or 65535 if there are more.
    pub hdr_w_len: u16,
    /// The last four digits of the sequence number.
    pub hdr_w_qseq: u16,
}

/// The header that iqr_read_hmb and iqr_read_segment fill.
pub type HMBDEF = HDRDEF;

/// A queue's settings and counters.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct MQDQDEF {
    /// MQD_M_ flags.
    pub L_type: i32,
    /// Messages on the queue, unacknowledged ones included.
    pub Lcnt: i32,
    /// Messages that the primary reader has read and not acknowledged.
    pub L_rna: i32,
    /// The same for the secondary reader.
    pub L_srna: i32,
    /// The most messages that the queue holds; 0 for no limit.
    pub max_cnt: i32,
    /// The longest body, in bytes.
    pub max_size: i32,
    /// The stale time, in minutes.
    pub expire: i32,
    /// Messages that expired, made room for others or found no reader.
    pub L_lost: i32,
    /// The queue's name, filled with blanks.
    pub msg_name: [Character; 16],
    /// The primary reader's process name; blank if there is none.
    pub T_cpname: [Character; 16],
    /// The secondary reader's process name.
    pub T_scpname: [Character; 16],
}

/// What iqr_message_info fills.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct MQDDEF {
    pub mqd_q: MQDQDEF,
}
