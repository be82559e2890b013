//! Containers and regions as files: copied, deleted, torn and damaged.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use iqr::ErrorKind;
use iqr::hub::{Hub, HubConfig, Location, Outgoing, QueueConfig, Select};

use crate::common::{HUB, Site, body_of, drain_text, failure, journaled, seeds, write_all};

const FIRST_SEGMENT: &str = "log-00000001";

fn flip(path: &Path, text: &str) {
    let offset = fs::read(path)
        .unwrap()
        .windows(text.len())
        .position(|window| window == text.as_bytes())
        .unwrap();
    File::options()
        .write(true)
        .open(path)
        .unwrap()
        .write_all_at(&[text.as_bytes()[0] ^ 1], offset as u64)
        .unwrap();
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

/// Makes hub COPY from the container as it is now, which is what a crash would leave.
fn copy_container(site: &Site) -> PathBuf {
    let copy = site.location.containers.join("COPY");
    fs::create_dir(&copy).unwrap();
    for file in files(&site.file("")) {
        fs::copy(&file, copy.join(file.file_name().unwrap())).unwrap();
    }
    copy
}

fn site_with_three_messages() -> Site {
    let site = Site::new();
    write_all(
        &site.attach_with("Q", &journaled()),
        "Q",
        &["first", "second", "third"],
    );
    site.lose_region();
    site
}

#[test]
fn a_torn_last_record_is_cut_kept_and_reported() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    write_all(&hub, "Q", &["first", "second", "torn"]);
    let copy = copy_container(&site);
    flip(&copy.join(FIRST_SEGMENT), "torn");
    // Had the sync not finished, nothing would say that it had.
    fs::write(copy.join("synced"), []).unwrap();
    let copy = Hub::attach(&site.location, "COPY").unwrap();
    let torn = copy.info().unwrap().torn_tails;
    assert!(torn.len() == 1 && fs::read(&torn[0]).unwrap().ends_with(b"uorn"));
    write_all(&copy, "Q", &["3"]);
    drop(copy);
    Hub::remove_region(&site.location, "COPY").unwrap();
    let copy = Hub::attach(&site.location, "COPY").unwrap();
    assert_eq!(drain_text(&copy, "Q"), ["first", "second", "3"]);
    assert_eq!(copy.info().unwrap().torn_tails, torn);
}

#[test]
fn damage_to_what_was_on_disk_is_refused_and_nothing_is_touched() {
    let harms: [&dyn Fn(&Site); 8] = [
        &|site| flip(&site.file(FIRST_SEGMENT), "second"),
        &|site| flip(&site.file(FIRST_SEGMENT), "third"),
        &|site| flip(&site.file(FIRST_SEGMENT), "IQRr"),
        &|site| flip(&site.file(FIRST_SEGMENT), "IQRLOG"),
        &|site| flip(&site.file("manifest"), "IQRHUB"),
        &|site| {
            File::options()
                .write(true)
                .open(site.file(FIRST_SEGMENT))
                .unwrap()
                .set_len(200)
                .unwrap()
        },
        &|site| fs::remove_file(site.file(FIRST_SEGMENT)).unwrap(),
        &|site| fs::remove_file(site.file("manifest")).unwrap(),
    ];
    for harm in harms {
        let site = site_with_three_messages();
        harm(&site);
        let journal = || [FIRST_SEGMENT, "manifest"].map(|name| fs::read(site.file(name)).ok());
        let before = journal();
        assert_eq!(
            failure(Hub::attach(&site.location, HUB)),
            ErrorKind::ContainerDamaged
        );
        assert!(journal() == before && files(&site.location.regions).is_empty());
    }
}

#[test]
fn a_body_damaged_on_disk_is_never_delivered() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    write_all(&hub, "Q", &[&"long ".repeat(5000)]);
    flip(&site.file(FIRST_SEGMENT), "long ");
    assert_eq!(
        failure(hub.reader("Q").unwrap().read(&Select::FIRST)),
        ErrorKind::ContainerDamaged
    );
    assert_eq!(hub.queue_info("Q").unwrap().depth, 1);
}

#[test]
fn a_newer_format_is_refused() {
    let site = site_with_three_messages();
    let mut manifest = fs::read(site.file("manifest")).unwrap();
    manifest[8] = 2;
    fs::write(site.file("manifest"), &manifest).unwrap();
    assert_eq!(
        failure(Hub::attach(&site.location, HUB)),
        ErrorKind::ContainerDamaged
    );
    let (covered, checksum) = manifest.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(covered).to_le_bytes();
    fs::write(site.file("manifest"), &manifest).unwrap();
    assert_eq!(
        failure(Hub::attach(&site.location, HUB)),
        ErrorKind::NewerFormat
    );
}

#[test]
fn a_copied_container_gets_a_region_of_its_own() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    write_all(&hub, "Q", &["before"]);
    copy_container(&site);
    write_all(&hub, "Q", &["after"]);
    assert_eq!(
        drain_text(&Hub::attach(&site.location, "COPY").unwrap(), "Q"),
        ["before"]
    );
    Hub::destroy(&site.location, "COPY").unwrap();
    assert_eq!(drain_text(&site.attach(), "Q"), ["before", "after"]);
    assert_eq!(site.location.hubs().unwrap(), [HUB]);
}

#[test]
fn nobody_builds_a_second_region_beside_a_live_one() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    let elsewhere = Location {
        regions: site.location.regions.join("other"),
        ..site.location.clone()
    };
    assert_eq!(
        Hub::attach(&elsewhere, HUB).unwrap().info().unwrap().region,
        hub.info().unwrap().region
    );
    let region = hub.info().unwrap().region;
    let planted = fs::read(&region).unwrap();
    site.lose_region();
    assert_eq!(
        failure(Hub::attach(&site.location, HUB)),
        ErrorKind::RegionUnreachable
    );
    fs::write(&region, planted).unwrap();
    assert_eq!(
        failure(Hub::attach(&site.location, HUB)),
        ErrorKind::RegionUnreachable
    );
    assert_eq!(
        failure(Hub::remove_region(&site.location, HUB)),
        ErrorKind::HubInUse
    );
    assert_eq!(
        failure(Hub::destroy(&site.location, HUB)),
        ErrorKind::HubInUse
    );
    write_all(&hub, "Q", &["carries on"]);
    drop(hub);
    assert_eq!(drain_text(&site.attach(), "Q"), ["carries on"]);
}

#[test]
fn a_name_never_leaves_the_folder() {
    let site = Site::new();
    for name in [
        "",
        ".",
        "..",
        "../X",
        "A/B",
        "/tmp/X",
        "A\0",
        "-A",
        "A B",
        &"A".repeat(49),
    ] {
        assert_eq!(
            failure(Hub::create(&site.location, name, &HubConfig::default())),
            ErrorKind::BadHubName,
            "{name:?}"
        );
        assert_eq!(
            failure(Hub::destroy(&site.location, name)),
            ErrorKind::BadHubName,
            "{name:?}"
        );
    }
    assert_eq!(
        failure(Hub::create(&site.location, HUB, &HubConfig::default())),
        ErrorKind::HubExists
    );
    assert_eq!(
        failure(Hub::attach(&site.location, "OTHER")),
        ErrorKind::HubNotFound
    );
    let hub = site.attach();
    let before = files(&site.file(""));
    assert!(
        hub.add_queue("../../X", &journaled()).unwrap()
            && hub.add_queue(&"é".repeat(127), &journaled()).unwrap()
    );
    for name in ["", "A\n", &"A".repeat(256)] {
        assert_eq!(
            failure(hub.add_queue(name, &journaled())),
            ErrorKind::BadQueueName
        );
    }
    assert_eq!(
        (
            files(&site.file("")),
            files(&site.location.containers).len()
        ),
        (before, 1)
    );
}

#[test]
fn files_are_private_unless_a_group_is_named() {
    // SAFETY: takes no arguments.
    let own_group = unsafe { libc::getegid() };
    for (group, folder_mode, file_mode) in [(None, 0o700, 0o600), (Some(own_group), 0o2770, 0o660)]
    {
        let site = Site::with(&HubConfig {
            group,
            ..HubConfig::default()
        });
        assert_eq!(site.attach().info().unwrap().config.group, group);
        let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o7777;
        assert_eq!(mode(&site.file("")), folder_mode);
        assert!(
            files(&site.file(""))
                .iter()
                .chain(&files(&site.location.regions))
                .all(|file| mode(file) == file_mode)
        );
    }
}

#[test]
fn settings_change_only_while_there_is_no_region() {
    let site = Site::new();
    write_all(&site.attach_with("Q", &journaled()), "Q", &["kept"]);
    let smaller = HubConfig {
        max_region_bytes: 2 << 20,
        ..HubConfig::default()
    };
    assert_eq!(
        failure(Hub::configure(&site.location, HUB, &smaller)),
        ErrorKind::HubInUse
    );
    assert!(
        Hub::remove_region(&site.location, HUB).unwrap()
            && !Hub::remove_region(&site.location, HUB).unwrap()
    );
    Hub::configure(&site.location, HUB, &smaller).unwrap();
    assert_eq!(site.attach().info().unwrap().config, smaller);
    assert_eq!(drain_text(&site.attach(), "Q"), ["kept"]);
}

/// The header is left alone: a scribbled lock looks like a stopped process, and takes ten seconds to say so.
#[test]
fn scribbled_messages_give_a_status_and_the_journaled_ones_come_back() {
    const HEAP_PAST_QUEUE_RECORDS: u64 = 256 << 10;
    let mut reported = 0;
    for seed in seeds(0..60) {
        let (site, mut rng) = (
            Site::in_memory(&HubConfig::default()),
            fastrand::Rng::with_seed(seed),
        );
        let hub = site.attach_with("DISK", &journaled());
        hub.add_queue("MEMORY", &QueueConfig::default()).unwrap();
        write_all(&hub, "DISK", &["kept"]);
        let (writer, mut reader) = (hub.writer("MEMORY").unwrap(), hub.reader("MEMORY").unwrap());
        let write = |rng: &mut fastrand::Rng| {
            writer.write(&Outgoing {
                priority: rng.u8(..3),
                ..Outgoing::new(&body_of(seed, if rng.u8(..50) == 0 { 20_000 } else { 8 }))
            })
        };
        (0..200).for_each(|_| assert!(write(&mut rng).is_ok()));
        let by_priority = Select {
            order: iqr::hub::Order::Priority,
            ..Select::FIRST
        };
        reader.read(&by_priority).unwrap();
        let region = File::options()
            .write(true)
            .open(hub.info().unwrap().region)
            .unwrap();
        let words = HEAP_PAST_QUEUE_RECORDS / 8..region.metadata().unwrap().len() / 8;
        for _ in 0..rng.usize(1..2000) {
            let value = [
                rng.u64(..),
                rng.u64(..64),
                (rng.u64(words.clone()) * 8).next_multiple_of(256),
            ][rng.usize(..3)];
            region
                .write_all_at(&value.to_le_bytes(), rng.u64(words.clone()) * 8)
                .unwrap();
        }
        let mut round = |select| {
            write(&mut rng)?;
            let sequence = reader.read(select)?.map(|message| message.header.sequence);
            sequence.map_or(Ok(()), |sequence| reader.acknowledge(sequence))
        };
        reported += [&by_priority, &Select::FIRST]
            .repeat(200)
            .into_iter()
            .filter(|select| round(select).is_err())
            .count();
        drop((writer, reader, hub));
        Hub::remove_region(&site.location, HUB).unwrap();
        assert_eq!(drain_text(&site.attach(), "DISK"), ["kept"], "seed {seed}");
    }
    assert!(reported > 0);
}

#[test]
fn a_backup_copied_over_a_container_is_not_mixed_with_the_newer_region() {
    // The least that a copy can lack is the mark that a program leaves when it detaches.
    for only_the_mark_is_newer in [false, true] {
        let site = Site::new();
        let hub = site.attach_with("Q", &journaled());
        write_all(&hub, "Q", &["restored"]);
        let backup = copy_container(&site);
        if !only_the_mark_is_newer {
            assert_eq!(drain_text(&hub, "Q"), ["restored"]);
        }
        drop(hub);
        for file in files(&backup) {
            fs::write(
                site.file("").join(file.file_name().unwrap()),
                fs::read(file).unwrap(),
            )
            .unwrap();
        }
        assert_eq!(
            failure(Hub::attach(&site.location, HUB)),
            ErrorKind::ContainerDamaged
        );
        Hub::remove_region(&site.location, HUB).unwrap();
        assert_eq!(drain_text(&site.attach(), "Q"), ["restored"]);
    }
}

#[test]
fn the_cleaner_copies_a_message_from_wherever_it_is_sound() {
    for scribble_on_memory in [true, false] {
        let site = Site::in_memory(&HubConfig {
            max_container_bytes: 256 << 10,
            ..HubConfig::default()
        });
        let hub = site.attach_with("OLD", &journaled());
        hub.add_queue("BUSY", &journaled()).unwrap();
        write_all(&hub, "OLD", &["precious"]);
        flip(
            &if scribble_on_memory {
                hub.info().unwrap().region
            } else {
                site.file(FIRST_SEGMENT)
            },
            "precious",
        );
        while site.file(FIRST_SEGMENT).exists() {
            write_all(&hub, "BUSY", &[&"x".repeat(1000)]);
            drain_text(&hub, "BUSY");
        }
        drop(hub);
        site.lose_region();
        assert_eq!(drain_text(&site.attach(), "OLD"), ["precious"]);
    }
}

#[test]
fn a_forked_child_touches_nothing_even_after_the_region_is_gone() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    let (writer, mut reader) = (hub.writer("Q").unwrap(), hub.reader("Q").unwrap());
    let (mut go_ahead, mut start) = std::io::pipe().unwrap();
    // SAFETY: the child only runs the library, which is safe after a fork, and never returns.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let _ = go_ahead.read(&mut [0]);
        let results = [
            writer.write(&Outgoing::default()).err(),
            reader.read(&Select::FIRST).err(),
            reader.watch().is_ready().err(),
            hub.queues().err(),
        ];
        let refused = results.iter().all(|error| {
            error
                .as_ref()
                .is_some_and(|error| error.kind() == ErrorKind::Forked)
        }) && hub.time_offset() == 0;
        drop((writer, reader, hub));
        // SAFETY: takes no pointers.
        unsafe { libc::_exit(i32::from(!refused)) };
    }
    drop((writer, reader, hub));
    let removed = Hub::remove_region(&site.location, HUB);
    start.write_all(&[0]).unwrap();
    let mut status = -1;
    // SAFETY: `status` is writable.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!((removed.unwrap(), status), (true, 0));
}

/// A killed process lets go of the gate and of its slot at slightly different moments.
#[test]
fn attaching_and_removing_wait_for_a_slot_that_is_about_to_end() {
    for removes in [false, true] {
        let site = Site::new();
        let dying = site.attach_with("Q", &journaled());
        site.lose_region();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                std::thread::sleep(std::time::Duration::from_millis(50));
                drop(dying);
            });
            if removes {
                Hub::remove_region(&site.location, HUB).unwrap();
            }
            assert_eq!(site.attach().queues().unwrap().len(), 1);
        });
    }
}
