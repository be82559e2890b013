//! IQR's view of a queue and of a message, to and from the core's.

use std::time::Duration;

use super::records::*;
use super::{name, time};
use crate::hub::{Header, Outgoing, Properties, QueueConfig, QueueInfo, Timestamp};

pub const DEFAULT_MESSAGE_BYTES: u64 = 8192;
pub const HEADER_BYTES: usize = HDR_K_SIZ as usize;
const PINNED_TYPE: u16 = 1;

/// A queue with no flags: one reader, bodies to 8192 bytes, any number of messages.
pub fn default_config() -> QueueConfig {
    QueueConfig {
        max_message_bytes: DEFAULT_MESSAGE_BYTES,
        max_readers: 1,
        ..QueueConfig::default()
    }
}

/// The `MQD_M_` flags of a queue.
pub fn flags(config: &QueueConfig) -> u32 {
    let flag = |mask, set: bool| if set { mask } else { 0 };
    flag(MQD_M_JOURNALED, config.journaled)
        | flag(MQD_M_REPLICATING, config.replicating)
        | flag(MQD_M_TIMED, config.timed)
        | flag(MQD_M_READER, config.reader_only)
        | flag(MQD_M_ACKREAD, config.auto_acknowledge)
        | flag(MQD_M_DUALREAD, config.max_readers != 1)
        | flag(MQD_M_VOLATILE, config.volatile)
}

/// The same, with `MQD_M_DELETING`.
pub fn present_flags(queue: &QueueInfo) -> u32 {
    flags(&queue.config) | if queue.deleting { MQD_M_DELETING } else { 0 }
}

/// Replaces every setting that has an `MQD_M_` flag.
pub fn set_flags(config: &mut QueueConfig, flags: u32) {
    let has = |mask| flags & mask != 0;
    config.journaled = has(MQD_M_JOURNALED);
    config.replicating = has(MQD_M_REPLICATING);
    config.timed = has(MQD_M_TIMED);
    config.reader_only = has(MQD_M_READER);
    config.auto_acknowledge = has(MQD_M_ACKREAD);
    config.max_readers = match (has(MQD_M_DUALREAD), config.max_readers) {
        (false, _) => 1,
        (true, 1) => 2,
        (true, many) => many,
    };
    config.volatile = has(MQD_M_VOLATILE);
}

pub fn stale_after(minutes: u32) -> Duration {
    Duration::from_secs(u64::from(minutes) * 60)
}

/// Rounded up, so that a short stale time does not show as none.
pub fn stale_minutes(config: &QueueConfig) -> u64 {
    config.stale_after.as_millis().div_ceil(60_000) as u64
}

/// A message to write, pinned if its type says so.
pub fn outgoing<'a>(body: &'a [u8], properties: Properties<'a>) -> Outgoing<'a> {
    Outgoing {
        pinned: properties.message_type == PINNED_TYPE,
        properties,
        ..Outgoing::new(body)
    }
}

impl HDRDEF {
    /// The header of a message read at `now`, on a hub whose clock is `hub_offset` ahead.
    #[inline]
    pub fn new(
        header: &Header,
        properties: &Properties<'_>,
        now: Timestamp,
        hub_offset: i64,
    ) -> Self {
        let written = properties.first_written.unwrap_or(header.written);
        let [read_at, written_at] = [now, written].map(|time| time::to_quadword(time, hub_offset));
        Self::with_times(header, properties, read_at, written_at)
    }

    #[inline(always)]
    pub(crate) fn with_times(
        header: &Header,
        properties: &Properties<'_>,
        read_at: i64,
        written_at: i64,
    ) -> Self {
        let longwords = |quadword: i64| [quadword as u32, (quadword >> 32) as u32];
        Self {
            hdr_c_snm: name::padded(properties.source_node),
            hdr_c_dnm: name::padded(properties.destination_node),
            hdr_q_offqt: longwords(read_at),
            hdr_w_type: properties.message_type,
            hdr_q_onqt: longwords(written_at),
            hdr_w_len: header.body_bytes.try_into().unwrap_or(u16::MAX),
            hdr_w_qseq: (header.sequence % u64::from(HDR_K_MAXSEQ + 1)) as u16,
        }
    }

    #[inline]
    pub fn to_bytes(self) -> [u8; HEADER_BYTES] {
        // SAFETY: the record is packed integers, so it has no padding.
        unsafe { std::mem::transmute(self) }
    }

    #[inline]
    pub fn from_bytes(bytes: [u8; HEADER_BYTES]) -> Self {
        // SAFETY: the record is packed integers, so any bytes are valid.
        unsafe { std::mem::transmute(bytes) }
    }

    /// What a routed message keeps: its nodes, its type, and its first time if that is a time.
    pub fn properties(&self, hub_offset: i64) -> Properties<'_> {
        let [low, high] = self.hdr_q_onqt;
        Properties {
            source_node: name::trim(&self.hdr_c_snm),
            destination_node: name::trim(&self.hdr_c_dnm),
            message_type: self.hdr_w_type,
            first_written: time::from_quadword(i64::from(high) << 32 | i64::from(low), hub_offset),
            ..Properties::default()
        }
    }
}

impl From<&QueueInfo> for MQDDEF {
    fn from(info: &QueueInfo) -> Self {
        let longword = |count: u64| count.try_into().unwrap_or(i32::MAX);
        let [primary, secondary] = [0, 1].map(|seat| {
            let reader = info.reader_in(seat);
            reader.map_or((0, ""), |reader| (reader.held, &reader.process_name))
        });
        let mqd_q = MQDQDEF {
            L_type: present_flags(info) as i32,
            Lcnt: longword(info.depth),
            L_rna: longword(primary.0),
            L_srna: longword(secondary.0),
            max_cnt: longword(info.config.max_messages),
            max_size: longword(info.config.body_limit()),
            expire: longword(stale_minutes(&info.config)),
            L_lost: longword(info.lost),
            msg_name: name::padded(info.name.as_bytes()),
            T_cpname: name::padded(primary.1.as_bytes()),
            T_scpname: name::padded(secondary.1.as_bytes()),
        };
        Self { mqd_q }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_of_flags_comes_back() {
        for wanted in 0..MQD_M_NOCHANGE {
            let mut config = default_config();
            set_flags(&mut config, wanted);
            assert_eq!(flags(&config), wanted);
        }
    }
}
