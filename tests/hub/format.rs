//! Reads a container by the tables of `docs/format.md` alone.

use std::time::Duration;

use iqr::hub::{HubConfig, Outgoing, Properties, QueueConfig, Select};

use crate::common::{Site, journaled};

fn number(bytes: &[u8], offset: usize, size: usize) -> u64 {
    bytes[offset..offset + size]
        .iter()
        .rev()
        .fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

fn numbers<const N: usize>(bytes: &[u8], fields: [(usize, usize); N]) -> [u64; N] {
    fields.map(|(offset, size)| number(bytes, offset, size))
}

fn checksum(bytes: &[u8]) -> u64 {
    crc32fast::hash(bytes).into()
}

/// For records of one operation: each one's offset, how far the journal was then on disk, and its contents.
fn records(segment: &[u8], salt: u64) -> Vec<(u64, u64, &[u8])> {
    let (mut offset, mut records) = (32, Vec::new());
    while segment[offset..].starts_with(b"IQRr") {
        let (record, position) = (&segment[offset..], 1 << 32 | offset as u64);
        let contents = &record[24..][..number(record, 4, 4) as usize];
        let covered = [&salt.to_le_bytes(), &position.to_le_bytes(), &record[..20]].concat();
        assert_eq!(
            numbers(record, [(16, 4), (20, 4)]),
            [
                checksum(&contents[..contents.len().min(44)]),
                checksum(&covered)
            ]
        );
        records.push((position, number(record, 8, 8), contents));
        offset += (24 + contents.len()).next_multiple_of(8);
    }
    assert!(segment[offset..].iter().all(|&byte| byte == 0));
    records
}

#[test]
fn the_files_are_as_documented() {
    let site = Site::with(&HubConfig {
        max_container_bytes: 8 << 20,
        max_queues: 9,
        ..HubConfig::default()
    });
    let limits = QueueConfig {
        max_messages: 5,
        max_bytes: 600,
        max_message_bytes: 70,
        max_readers: 2,
        ..journaled()
    };
    let hub = site.attach_with(
        "Q",
        &QueueConfig {
            description: "hi".into(),
            timed: true,
            stale_after: Duration::from_secs(900),
            ..limits
        },
    );
    let properties = Properties {
        correlation_id: b"id",
        ..Properties::default()
    };
    hub.writer("Q")
        .unwrap()
        .write(&Outgoing {
            priority: 7,
            pinned: true,
            properties,
            ..Outgoing::new(b"body")
        })
        .unwrap();
    let mut reader = hub.reader("Q").unwrap();
    let (header, id) = (
        reader.read(&Select::FIRST).unwrap().unwrap().header,
        reader.info().unwrap().id,
    );
    reader.acknowledge(1).unwrap();
    drop((reader, hub));

    let manifest = std::fs::read(site.file("manifest")).unwrap();
    assert!(manifest.starts_with(b"IQRHUB\0\0"));
    let fields = [
        (8, 4),
        (12, 4),
        (16, 8),
        (24, 8),
        (32, 8),
        (40, 8),
        (48, 4),
        (52, 4),
        (56, 8),
        (120, 4),
    ];
    assert_eq!(
        numbers(&manifest, fields),
        [
            1,
            9,
            8 << 20,
            1 << 30,
            0,
            1 << 32 | 32,
            1,
            4,
            32 << 10,
            checksum(&manifest[..120])
        ]
    );

    let (segment, salt) = (
        std::fs::read(site.file("log-00000001")).unwrap(),
        number(&manifest, 64, 8),
    );
    assert!(segment.starts_with(b"IQRLOG\0\0") && segment.len() == 32 << 10);
    assert_eq!(
        numbers(&segment, [(8, 4), (12, 4), (16, 8), (24, 8)]),
        [1, 1, salt, 0]
    );
    let [
        (_, _, define),
        (_, _, put),
        (_, _, remove),
        (mark, proven, []),
    ] = records(&segment, salt)[..]
    else {
        panic!("expected a definition, a put, a removal and a closing mark");
    };
    assert_eq!(proven, mark);
    let synced = std::fs::read(site.file("synced")).unwrap();
    assert_eq!(
        numbers(&synced, [(0, 8), (8, 4)]),
        [mark, checksum(&synced[..8])]
    );

    assert_eq!(numbers(define, [(0, 1), (2, 2), (8, 8)]), [1, 9, 1]);
    assert_eq!(&define[44..53], b"\x06\x01\0Q\x03\x02\0\x01\0");
    let fields = [
        (0, 8),
        (8, 4),
        (12, 4),
        (16, 8),
        (24, 8),
        (32, 8),
        (40, 8),
        (48, 4),
    ];
    assert_eq!(
        numbers(&define[53..], fields),
        [id, 1, 1 | 4, 5, 600, 70, 900_000_000_000, 2]
    );
    assert_eq!(&define[53 + 52..], b"\x02\0hi\0");

    let fields = [
        (0, 1),
        (1, 1),
        (2, 2),
        (4, 4),
        (8, 8),
        (16, 8),
        (24, 8),
        (32, 8),
    ];
    assert_eq!(
        numbers(put, fields),
        [1, 128 + 7, 5, 4, id, 1, header.written.0, header.epoch]
    );
    assert_eq!(number(put, 40, 4), checksum(&put[44..]));
    assert_eq!(&put[44..], b"\x07\x02\0idbody");
    assert_eq!(
        (
            numbers(remove, [(0, 4), (4, 4), (8, 8), (16, 8)]),
            remove.len()
        ),
        ([3, 1, id, 1], 24)
    );
}
