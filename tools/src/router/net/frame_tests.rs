//! Seeded fuzzing of the decoder.

#[path = "../../../../src/trials.rs"]
mod trials;

use std::time::Duration;

use fastrand::Rng;
use iqr::hub::{Properties, Timestamp};

use crate::router::mark::{Mark, Position};
use crate::router::net;
use iqr::service::{Disposal, Fault, Rc};
use iqr::wire::*;

fn bytes(random: &mut Rng, most: usize) -> Vec<u8> {
    Vec::from_iter((0..random.usize(..=most)).map(|_| random.u8(..)))
}

fn word(random: &mut Rng, most: usize) -> String {
    String::from_iter((0..random.usize(..=most)).map(|_| random.uppercase()))
}

fn position(random: &mut Rng) -> Position {
    Position {
        queue: 7,
        epoch: 9,
        sequence: random.u64(1..),
    }
}

fn sound_batch(random: &mut Rng) -> Vec<u8> {
    let parts = Vec::from_iter((0..random.usize(1..6)).map(|_| {
        let (node, id, mut stored) = (bytes(random, 8), bytes(random, 30), Vec::new());
        let properties = Properties {
            source_node: &node,
            correlation_id: &id,
            message_type: random.u16(..),
            ..Properties::default()
        };
        properties.encode(&mut stored).unwrap();
        (stored, bytes(random, 100))
    }));
    let messages = Vec::from_iter(parts.iter().map(|(properties, body)| Carried {
        position: position(random),
        written: random.bool().then_some(Timestamp(5)),
        priority: random.u8(..100),
        is_durable: random.bool(),
        is_pinned: random.bool(),
        was_seen: random.bool(),
        properties,
        body,
    }));
    let mut batch = BatchWriter::default();
    assert!(messages.iter().all(|message| batch.push(message)));
    let (frame, mut unpacked) = (batch.finish(), Vec::new());
    Batch(&frame[HEADER_BYTES..]).unpack(&mut unpacked).unwrap();
    assert_eq!(unpacked, messages);
    frame
}

/// It must also come back as it was made.
fn sound_frame(random: &mut Rng) -> Vec<u8> {
    let time = Duration::from_millis(random.u32(..).into());
    use Purpose::*;
    let purposes = [
        Write, Read, Status, Channel, Ping, Enqueue, Dequeue, Station,
    ];
    let purpose = random.choice(purposes).unwrap();
    let frame = match random.u8(..12) {
        0 | 1 => Frame::Open(Open {
            version: random.u16(1..),
            purpose,
            is_impatient: random.bool(),
            heartbeat: time,
            node: word(random, 64),
            queue: word(random, 16),
            stream: word(random, 160),
            terms: word(random, if purpose.is_service() { 160 } else { 0 }),
        }),
        2 => Frame::Opened(Opened {
            version: VERSION,
            is_journaled: random.bool(),
            max_body_bytes: random.u32(..),
            node: word(random, 64),
            manager: word(random, 48),
            mark: Mark {
                last: Some(position(random)),
                durable: random.bool().then(|| position(random)),
            },
        }),
        3 => Frame::Refused(Refusal::new(
            random
                .choice([Code::Failed, Code::Full, Code::Closing])
                .unwrap(),
            word(random, 900),
        )),
        4 => Frame::Confirm(random.u32(..)),
        5 => Frame::Fetch {
            count: random.u32(..),
            wait: time,
        },
        6 => Frame::Waiting(word(random, 50)),
        7 => Frame::Declined(Fault::new(
            *random.choice(&Rc::ALL[1..]).unwrap(),
            word(random, 50),
        )),
        8 => Frame::Close(random.choice(Disposal::ALL).unwrap()),
        _ => return sound_batch(random),
    };
    let encoded = frame.encode();
    assert_eq!(
        Frame::decode(encoded[4], &encoded[HEADER_BYTES..]),
        Ok(frame)
    );
    encoded
}

fn spoil(frame: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(HEADER_BYTES..=frame.len());
        let end = frame.len().min(at + random.usize(1..9));
        match random.u8(..6) {
            0 => frame.truncate(at),
            1 => drop(frame.splice(at..at, bytes(random, 30))),
            2 => drop(frame.drain(at..end)),
            3 => frame[at..end].fill(random.choice([0, 0x7f, 0xff]).unwrap()),
            4 => frame[4] = random.u8(..14),
            _ => frame[at..end]
                .iter_mut()
                .for_each(|byte| *byte ^= 1 << random.u8(..8)),
        }
    }
}

/// Tells whether it passed as a frame. What passes says the same when it is sent on.
fn judge(frame: &[u8]) -> bool {
    let (header, payload) = frame.split_first_chunk().unwrap();
    let Ok(decoded) =
        Header::decode(*header).and_then(|header| Frame::decode(header.kind, payload))
    else {
        return false;
    };
    match decoded {
        Frame::Batch(batch) => {
            let mut messages = Vec::new();
            let is_sound = batch.unpack(&mut messages).is_ok();
            assert!(messages.len() * 24 <= payload.len());
            messages
                .iter()
                .all(|message| message.to_outgoing().is_some())
                && is_sound
        }
        // Bytes that are no text grow when they are replaced, and are then cut.
        Frame::Refused(_) | Frame::Waiting(_) | Frame::Declined(_) => {
            decoded.encode().len() <= HEADER_BYTES + SHORT_FRAME_BYTES
        }
        _ => {
            let again = decoded.encode();
            assert_eq!(Frame::decode(again[4], &again[HEADER_BYTES..]), Ok(decoded));
            true
        }
    }
}

#[test]
fn any_bytes_give_a_frame_or_an_error() {
    let seeds =
        trials::chosen_seeds().unwrap_or(0..if trials::is_soak() { 5_000_000 } else { 20_000 });
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();
    let (count, mut passed) = (seeds.end - seeds.start, 0);
    for seed in seeds {
        let trial = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let mut random = Rng::with_seed(seed);
            let sound = sound_frame(&mut random);
            let mut frame = sound.clone();
            spoil(&mut frame, &mut random);
            let first = |frame: &[u8]| {
                runtime.block_on(net::read_first_frame(&[&GREETING, frame].concat()[..]))
            };
            assert!(
                frame.starts_with(&sound) || first(&frame).is_err(),
                "the checksum missed it"
            );
            // With its length and checksum made right, it gets as far as the fields.
            let kind = frame[4];
            let frame = seal(frame, kind);
            let passes = judge(&frame);
            let is_request =
                passes && kind == OPEN && frame.len() <= HEADER_BYTES + SHORT_FRAME_BYTES;
            assert_eq!(first(&frame).is_ok(), is_request);
            passes
        }));
        passed += u64::from(trial.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!(
        count < 1000 || (count / 10..count * 9 / 10).contains(&passed),
        "{passed} of {count}"
    );
    println!("soak: {count} spoilt frames, of which {passed} still made sense");
}

#[test]
fn a_batch_ends_at_its_size_and_at_a_new_epoch() {
    let (body, mut batch) = (vec![0; BATCH_BYTES / 2], BatchWriter::default());
    let position = Position {
        sequence: 1,
        ..Position::default()
    };
    let message = Carried {
        position,
        body: &body,
        ..Carried::default()
    };
    assert!(batch.push(&message) && !batch.push(&message));
    let short = Carried {
        body: b"",
        ..message
    };
    assert!(!batch.push(&Carried {
        position: Position {
            epoch: 1,
            ..position
        },
        ..short
    }));
    assert!(batch.push(&short));
}
