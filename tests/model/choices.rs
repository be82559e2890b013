//! Random hubs, queues, messages and selections.

use std::time::Duration;

use fastrand::Rng;
use iqr::hub::{HubConfig, Order, Place, QueueConfig};

use crate::common::body_of;
use crate::queues::{Draft, Wish};

fn sometimes<T>(rng: &mut Rng, one_in: u32, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    (rng.u32(..one_in) == 0).then(|| make(rng))
}

fn id(rng: &mut Rng, one_in: u32) -> Vec<u8> {
    sometimes(rng, one_in, |rng| vec![rng.u8(..4); 24]).unwrap_or_default()
}

/// Half are so small that they fill up, spill to the index file and clean under pressure.
pub fn hub(rng: &mut Rng) -> HubConfig {
    HubConfig {
        max_container_bytes: sometimes(rng, 2, |rng| rng.u64(256..2048) << 10).unwrap_or(0),
        max_region_bytes: if rng.bool() { 1 << 20 } else { 1 << 30 },
        loss_window: Duration::from_millis(sometimes(rng, 4, |_| 20).unwrap_or(0)),
        ..HubConfig::default()
    }
}

pub fn queue(rng: &mut Rng) -> QueueConfig {
    QueueConfig {
        max_messages: sometimes(rng, 2, |rng| rng.u64(1..40)).unwrap_or(0),
        max_bytes: sometimes(rng, 5, |rng| rng.u64(1000..200_000)).unwrap_or(0),
        max_message_bytes: sometimes(rng, 5, |_| 8192).unwrap_or(0),
        max_readers: rng.u32(..3),
        journaled: rng.bool(),
        volatile: rng.u8(..3) == 0,
        reader_only: rng.u8(..6) == 0,
        auto_acknowledge: rng.u8(..5) == 0,
        timed: rng.u8(..4) == 0,
        stale_after: Duration::from_secs(86_400),
        ..QueueConfig::default()
    }
}

pub fn draft(rng: &mut Rng) -> Draft {
    let bytes = match rng.u8(..100) {
        0 => rng.usize(60_000..140_000),
        1..4 => rng.usize(16_000..17_000),
        4..20 => rng.usize(..4000),
        _ => rng.usize(..100),
    };
    let plain = Draft {
        body: body_of(rng.u64(..), bytes),
        ..Draft::default()
    };
    if rng.u8(..3) == 0 {
        return plain;
    }
    Draft {
        priority: [0, 0, 1, 99][rng.usize(..4)],
        durable: sometimes(rng, 4, Rng::bool),
        pinned: rng.u8(..10) == 0,
        expired: sometimes(rng, 10, Rng::bool),
        message_id: id(rng, 2),
        correlation_id: id(rng, 2),
        message_type: rng.u16(..3),
        ..plain
    }
}

pub fn wish(rng: &mut Rng, last_sequence: u64) -> Wish {
    if rng.bool() {
        return Wish::default();
    }
    let recent = |rng: &mut Rng| last_sequence.saturating_sub(rng.u64(..30));
    Wish {
        order: if rng.bool() {
            Order::Priority
        } else {
            Order::Arrival
        },
        after: sometimes(rng, 5, |rng| Place {
            priority: rng.u8(..3),
            sequence: recent(rng),
        }),
        priority: sometimes(rng, 6, |rng| rng.u8(..2)),
        sequence: sometimes(rng, 10, recent),
        message_id: id(rng, 5),
        correlation_id: id(rng, 4),
        message_type: sometimes(rng, 6, |rng| rng.u16(..3)),
    }
}
