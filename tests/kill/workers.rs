//! The programs that get killed. Any surprise is a panic, which the test notices.

use std::mem::MaybeUninit;
use std::time::Duration;

use iqr::hub::{Hub, Message, Order, Outgoing, Properties, QueueConfig, Reader, Select, Waiter};
use iqr::{ErrorKind, Result};

use crate::common::body_of;
use crate::ledger::{Count, Ledger};

pub struct Worker<'a> {
    pub hub: Hub,
    pub ledger: &'a Ledger,
    pub progress: &'a Count,
}

/// Says who wrote it and which of theirs it is; the length and the rest follow from that.
fn message_body(writer: u64, number: u64) -> Vec<u8> {
    let seed = writer << 32 | number;
    let bytes = match seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54 {
        0 => 70_000,
        1..20 => 3000,
        other => other as usize % 64,
    };
    [seed.to_le_bytes().to_vec(), body_of(seed, bytes)].concat()
}

fn origin(message: &Message) -> (usize, u64) {
    let seed = u64::from_le_bytes(*message.body.first_chunk().unwrap());
    let (writer, number) = (seed >> 32, seed & u64::from(u32::MAX));
    assert!(
        message.body == message_body(writer, number),
        "message {} is torn",
        message.header.sequence
    );
    (writer as usize, number)
}

fn until_there_is_room<T>(mut attempt: impl FnMut() -> Result<T>) {
    while let Err(error) = attempt() {
        assert!(
            matches!(
                error.kind(),
                ErrorKind::QueueFull | ErrorKind::ContainerFull
            ),
            "{error:?}"
        );
        std::thread::sleep(Duration::from_micros(300));
    }
}

fn next(reader: &mut Reader, select: &Select<'_>) -> Message {
    Waiter::new()
        .wait_for(&[&reader.watch()], None, || reader.read(select))
        .unwrap()
        .unwrap()
}

/// Goes over a held message piece by piece, as `iqr_read_segment` does.
fn check_in_segments(reader: &mut Reader, message: &Message) {
    const SEGMENT_BYTES: usize = 1024;
    for (index, expected) in message.body.chunks(SEGMENT_BYTES).enumerate() {
        let mut segment = [MaybeUninit::new(0); SEGMENT_BYTES];
        let count = reader.held_with(message.header.sequence, |delivery| {
            delivery.copy_body(index * SEGMENT_BYTES, &mut segment)
        });
        // SAFETY: every byte was zero before the copy.
        let segment = segment.map(|byte| unsafe { byte.assume_init() });
        assert!(
            &segment[..count.unwrap()] == expected,
            "segment {index} is torn"
        );
    }
}

/// Interrupts this thread 5,000 times a second, with a handler that restarts no system call.
pub fn start_signal_storm() {
    extern "C" fn ignore(_: i32) {}
    let period = libc::timespec {
        tv_sec: 0,
        tv_nsec: 200_000,
    };
    let schedule = libc::itimerspec {
        it_interval: period,
        it_value: period,
    };
    // SAFETY: zero is valid for every field, and each structure outlives its call.
    unsafe {
        let (mut action, mut event, mut timer): (libc::sigaction, libc::sigevent, _) =
            std::mem::zeroed();
        action.sa_sigaction = ignore as *const () as usize;
        assert_eq!(
            libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut()),
            0
        );
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_signo = libc::SIGALRM;
        event.sigev_notify_thread_id = libc::gettid();
        assert_eq!(
            libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer),
            0
        );
        assert_eq!(
            libc::timer_settime(timer, 0, &schedule, std::ptr::null_mut()),
            0
        );
    }
}

impl Worker<'_> {
    fn advance(&self) {
        self.progress.set(self.progress.get() + 1);
        if self.ledger.full_speed.get() == 0 {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// `lane` is the messages' correlation id.
    pub fn write(&self, queue: &str, identity: u64, lane: &str) {
        let writer = self.hub.writer(queue).unwrap();
        for number in (0..).take_while(|_| self.ledger.writers_stop.get() == 0) {
            let body = message_body(identity, number);
            // One writer's messages share a priority, so reading by priority keeps their order.
            let message = Outgoing {
                priority: identity as u8 % 3,
                properties: Properties {
                    correlation_id: lane.as_bytes(),
                    ..Properties::default()
                },
                ..Outgoing::new(&body)
            };
            if number % 16 == 15 {
                until_there_is_room(|| {
                    writer.write_reserved(&mut writer.reserve(body.len())?, &message)
                });
            } else {
                until_there_is_room(|| writer.write(&message));
            }
            self.ledger.confirmed[identity as usize].set(number + 1);
            self.advance();
        }
    }

    pub fn read(&self, queue: &str, account: usize) {
        let (mut reader, received) = (
            self.hub.reader(queue).unwrap(),
            &self.ledger.received[account],
        );
        loop {
            let message = next(&mut reader, &Select::FIRST);
            let (sequence, (writer, number)) = (message.header.sequence, origin(&message));
            assert!(
                sequence > received.acknowledged.get(),
                "message {sequence} came again after its acknowledgement"
            );
            let may_be_known = message.header.deliveries > 1 || message.header.recovered;
            if sequence == received.seen.get() {
                assert!(
                    may_be_known,
                    "message {sequence} came again and does not say so"
                );
                received.repeats.set(received.repeats.get() + 1);
            } else {
                assert_eq!(sequence, received.seen.get() + 1, "a message is missing");
            }
            let expected = received.from[writer].get();
            assert!(
                number == expected || may_be_known && number + 1 == expected,
                "writer {writer}: got {number}, expected {expected}"
            );
            received.from[writer].set(number + 1);
            received.seen.set(sequence);
            if message.body.len() > 100 {
                check_in_segments(&mut reader, &message);
            }

            reader.acknowledge(sequence).unwrap();
            received.acknowledged.set(sequence);
            self.advance();
        }
    }

    /// Moves the messages of one lane, or all, by priority in transactions that also count them.
    pub fn relay(&self, from: &str, to: &str, lane: &str) {
        let key = format!("moved{lane}").into_bytes();
        let (mut reader, writer) = (self.hub.reader(from).unwrap(), self.hub.writer(to).unwrap());
        let by_priority = Select {
            order: Order::Priority,
            correlation_id: lane.as_bytes(),
            ..Select::FIRST
        };
        let mut moved = self
            .hub
            .get(&key)
            .unwrap()
            .map_or(0, |value| u64::from_le_bytes(value.try_into().unwrap()));
        loop {
            let mut batch = vec![next(&mut reader, &by_priority)];
            batch.extend(std::iter::from_fn(|| reader.read(&by_priority).unwrap()).take(7));
            let mut transaction = self.hub.transaction();
            for message in &batch {
                transaction
                    .acknowledge(&mut reader, message.header.sequence)
                    .unwrap();
                transaction
                    .write(&writer, &Outgoing::new(&message.body))
                    .unwrap();
            }
            moved += batch.len() as u64;
            transaction.set(&key, &moved.to_le_bytes()).unwrap();
            until_there_is_room(|| transaction.commit());
            self.advance();
        }
    }

    /// Keeps the directory and the pool busy, and takes every queue's locks.
    pub fn administer(&self) {
        loop {
            for (name, temporary) in [("SCRATCH", false), ("TEMPORARY", true)] {
                let config = QueueConfig {
                    temporary,
                    journaled: !temporary,
                    volatile: true,
                    max_messages: 2,
                    ..QueueConfig::default()
                };
                until_there_is_room(|| self.hub.add_queue(name, &config));
                let writer = self.hub.writer(name).unwrap();
                (0..4).for_each(|number| {
                    until_there_is_room(|| {
                        writer.write(&Outgoing::new(&body_of(0, 100 << (3 * number))))
                    })
                });
                self.hub.delete_queue(name).unwrap();
                assert_eq!(writer.info().unwrap().depth, 2);
            }
            for queue in self.hub.queues().unwrap() {
                assert!(queue.depth <= queue.config.max_messages, "{queue:?}");
            }
            self.advance();
        }
    }
}
