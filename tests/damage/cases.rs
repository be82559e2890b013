//! Particular damage, and exactly what must be said of it.

use std::fs;
use std::ops::RangeInclusive;

use iqr::ErrorKind;
use iqr::hub::{Fate, Hub, HubConfig, Outgoing, Select, Severity, Subject};

use crate::common::{HUB, body_of, drain_text, failure, journaled, write_all};
use crate::harm::Harm;
use crate::oracle::{NEW, effects, salvage, verify};
use crate::scene::{Contents, ENDINGS, Ending, Files, Scene};
use crate::stored::{number, records, reseal_segment};

const FIRST: &str = "log-00000001";

fn scene(ending: Ending, history: impl FnOnce(&Hub)) -> Scene {
    Scene::with(&HubConfig::default(), ending, |_, hub| {
        hub.add_queue("Q", &journaled()).unwrap();
        history(hub);
    })
}

fn three_messages(ending: Ending) -> Scene {
    scene(ending, |hub| {
        write_all(hub, "Q", &["first", "second", "third"])
    })
}

fn offset_of(bytes: &[u8], text: &str) -> usize {
    bytes
        .windows(text.len())
        .position(|window| window == text.as_bytes())
        .unwrap()
}

fn change(scene: &Scene, change: impl FnOnce(&mut Files)) {
    let mut files = scene.files.clone();
    change(&mut files);
    scene.lay_out(&files);
}

fn change_first(scene: &Scene, edit: impl FnOnce(&mut Vec<u8>)) {
    change(scene, |files| edit(files.get_mut(FIRST).unwrap()));
}

fn flip(scene: &Scene, text: &str) {
    change_first(scene, |bytes| {
        let at = offset_of(bytes, text);
        bytes[at] ^= 1;
    });
}

fn bodies(contents: &Contents, queue: &str) -> Vec<String> {
    contents.queues[queue]
        .messages
        .iter()
        .map(|message| String::from_utf8_lossy(&message.body).into())
        .collect()
}

type Told = Vec<(Subject, Fate, Vec<RangeInclusive<u64>>)>;

fn told(salvaged: &iqr::hub::Salvaged) -> Told {
    effects(salvaged)
        .into_iter()
        .map(|effect| {
            (
                effect.subject.clone(),
                effect.fate,
                effect.sequences.clone(),
            )
        })
        .collect()
}

fn of(
    queue: &str,
    fate: Fate,
    sequences: RangeInclusive<u64>,
) -> (Subject, Fate, Vec<RangeInclusive<u64>>) {
    (Subject::Messages(queue.into()), fate, vec![sequences])
}

#[test]
fn a_damaged_body_costs_that_message_alone_and_is_named() {
    let scene = three_messages(Ending::Closed);
    flip(&scene, "second");
    let (found, (salvaged, saved)) = (verify(&scene, HUB).findings, salvage(&scene));
    assert_eq!(
        (found.len(), &found[0].file, &found),
        (1, &scene.site.file(FIRST), &salvaged.findings)
    );
    let record = &records(&scene.files[FIRST])[2];
    assert_eq!(
        found[0].bytes,
        Some(record.start as u64..record.end.next_multiple_of(8) as u64)
    );
    assert_eq!(told(&salvaged), [of("Q", Fate::Gone, 2..=2)]);
    assert_eq!(bodies(&saved, "Q"), ["first", "third"]);
    let new = Hub::attach(&scene.site.location, NEW).unwrap();
    assert_eq!(
        new.writer("Q")
            .unwrap()
            .write(&Outgoing::new(b"next"))
            .unwrap(),
        Some(4)
    );
}

#[test]
fn zeros_over_the_last_records_are_damage_unless_nothing_vouches_for_them() {
    for ending in ENDINGS {
        let scene = three_messages(ending);
        change_first(&scene, |bytes| {
            let last = records(bytes)[3].start;
            bytes[last..].fill(0);
        });
        let expected = (ending != Ending::PowerCut).then_some(Severity::Damage);
        assert_eq!(verify(&scene, HUB).worst(), expected, "{ending:?}");
        assert_eq!(
            Hub::attach(&scene.site.location, HUB).is_err(),
            expected.is_some(),
            "{ending:?}"
        );
    }
}

#[test]
fn a_torn_transaction_is_undone_whole_and_listed() {
    let scene = scene(Ending::PowerCut, pass_one_on);
    flip(&scene, "result");
    assert_eq!(verify(&scene, HUB).worst(), Some(Severity::Torn));
    let (salvaged, saved) = salvage(&scene);
    assert_eq!(
        (bodies(&saved, "Q"), bodies(&saved, "OUT")),
        (vec!["order".into()], vec![])
    );
    assert!(
        told(&salvaged).contains(&of("OUT", Fate::Gone, 1..=2))
            && told(&salvaged).contains(&of("Q", Fate::MayRepeat, 1..=1))
    );
    assert_eq!(Contents::of(&scene.site.attach()).unwrap(), saved);
    assert_eq!(
        verify(&scene, HUB).worst(),
        Some(Severity::Torn),
        "the bytes that were cut are still reported"
    );
}

fn pass_one_on(hub: &Hub) {
    hub.add_queue("OUT", &journaled()).unwrap();
    write_all(hub, "Q", &["order"]);
    let (mut reader, writer, mut transaction) = (
        hub.reader("Q").unwrap(),
        hub.writer("OUT").unwrap(),
        hub.transaction(),
    );
    reader.read(&Select::FIRST).unwrap();
    transaction.acknowledge(&mut reader, 1).unwrap();
    transaction
        .write(&writer, &Outgoing::new(b"result"))
        .unwrap();
    transaction
        .write(&writer, &Outgoing::new(b"receipt"))
        .unwrap();
    transaction.commit().unwrap();
}

#[test]
fn the_rest_of_a_confirmed_transaction_stands_and_is_listed() {
    let scene = scene(Ending::Crash, pass_one_on);
    flip(&scene, "result");
    let (salvaged, saved) = salvage(&scene);
    assert_eq!(
        (bodies(&saved, "Q"), bodies(&saved, "OUT")),
        (vec![], vec!["receipt".into()])
    );
    assert_eq!(
        told(&salvaged),
        [
            of("OUT", Fate::Gone, 1..=1),
            of("OUT", Fate::WrittenAlongside, 2..=2),
            of("Q", Fate::AcknowledgedAlongside, 1..=1)
        ]
    );
}

#[test]
fn a_lost_acknowledgement_brings_its_message_back_with_a_warning() {
    let scene = scene(Ending::Closed, |hub| {
        write_all(hub, "Q", &["done"]);
        drain_text(hub, "Q");
        write_all(hub, "Q", &["waiting"]);
    });
    change_first(&scene, |bytes| {
        let removal = records(bytes)[2].clone();
        bytes[removal].fill(0xEE);
    });
    let (salvaged, saved) = salvage(&scene);
    assert_eq!(bodies(&saved, "Q"), ["done", "waiting"]);
    assert_eq!(
        told(&salvaged),
        [
            of("Q", Fate::MayRepeat, 1..=1),
            (Subject::Unnamed, Fate::MayRepeat, vec![])
        ]
    );
}

#[test]
fn messages_whose_definition_is_lost_get_a_queue_with_a_made_up_name() {
    let scene = three_messages(Ending::Closed);
    change_first(&scene, |bytes| bytes[32 + 24 + 50] ^= 4);
    let (name, (salvaged, saved)) = (
        format!("LOST_{:08X}", scene.confirmed.queues["Q"].id as u32),
        salvage(&scene),
    );
    assert_eq!(
        saved.queues[&name].messages,
        scene.confirmed.queues["Q"].messages
    );
    assert!(told(&salvaged).contains(&(Subject::Definition(name), Fate::Gone, vec![])));
}

#[test]
fn a_damaged_change_of_settings_leaves_the_former_ones() {
    let scene = scene(Ending::Closed, |hub| {
        write_all(hub, "Q", &["kept"]);
        hub.modify_queue("Q", |config| config.description = "changed".into())
            .unwrap();
    });
    flip(&scene, "changed");
    let (salvaged, saved) = salvage(&scene);
    assert_eq!(
        (&saved.queues["Q"].config, bodies(&saved, "Q")),
        (&journaled(), vec!["kept".into()])
    );
    assert!(told(&salvaged).contains(&(Subject::Definition("Q".into()), Fate::MayRepeat, vec![])));
}

#[test]
fn a_torn_tail_does_not_excuse_two_queues_with_one_number() {
    let scene = scene(Ending::PowerCut, |hub| {
        hub.add_queue("R", &journaled()).unwrap();
        write_all(hub, "R", &["kept", "torn"]);
    });
    change_first(&scene, |bytes| {
        // Past the record's header, the put's header, its properties and the queue's id.
        let [first, second] = [0, 1].map(|record| {
            let put = records(bytes)[record].start + 24;
            put + 44 + number(bytes, put + 2, 2) + 8
        });
        bytes.copy_within(first..first + 4, second);
        reseal_segment(bytes);
        let torn = offset_of(bytes, "torn");
        bytes[torn..].fill(0);
    });
    let found = verify(&scene, HUB).findings;
    let severities: Vec<_> = found.iter().map(|finding| finding.severity).collect();
    assert_eq!(severities, [Severity::Torn, Severity::Damage]);
    assert!(found[1].cause.contains("two definitions"));
    assert_eq!(bodies(&salvage(&scene).1, "R"), ["kept"]);
    assert!(Hub::attach(&scene.site.location, HUB).is_err());
}

#[test]
fn segments_alone_are_enough_even_without_their_headers() {
    for seed in [4, 5] {
        let scene = Scene::varied(seed, Ending::Closed);
        change(&scene, |files| {
            files.retain(|name, _| name.starts_with("log-"));
            files
                .values_mut()
                .for_each(|segment| segment[..32].fill(0xA5));
        });
        let (salvaged, saved) = salvage(&scene);
        assert!(salvaged.default_settings && saved == scene.confirmed);
    }
}

#[test]
fn swapped_segments_are_put_in_order_without_a_manifest() {
    let scene = Scene::varied(0, Ending::Closed);
    change(&scene, |files| {
        files.remove("manifest");
        let used = Vec::from_iter(
            files
                .keys()
                .filter(|name| !records(&files[*name]).is_empty())
                .cloned(),
        );
        Harm::Swap(used[0].clone(), used[1].clone()).apply(files);
    });
    assert_eq!(salvage(&scene).1, scene.confirmed);
}

#[test]
fn swapped_segments_and_a_flipped_header_bit_cost_nothing() {
    let scene = three_messages(Ending::Closed);
    change(&scene, |files| {
        let mut first = files[FIRST].clone();
        let length = records(&first)[2].start + 5;
        first[length] ^= 16;
        let second = files.insert("log-00000002".into(), first).unwrap();
        files.insert(FIRST.into(), second);
    });
    let (salvaged, saved) = salvage(&scene);
    assert_eq!((told(&salvaged), &saved), (vec![], &scene.confirmed));
}

/// The body is a run of records that would be sound where they lie, under a salt of its own.
#[test]
fn a_body_that_looks_like_records_is_never_taken_for_them() {
    let scene = scene(Ending::Closed, |hub| {
        write_all(hub, "Q", &["genuine", &"-".repeat(2000)])
    });
    let [_, model, carrier, _] = &records(&scene.files[FIRST])[..] else {
        panic!()
    };
    let mut forged = scene.files[FIRST].clone();
    forged[16] ^= 1;
    let start = (carrier.start + 200).next_multiple_of(8);
    forged[carrier.start + 4..][..4]
        .copy_from_slice(&((start - carrier.start - 24) as u32).to_le_bytes());
    for (index, at) in (start..start + 1200)
        .step_by(model.len().next_multiple_of(8))
        .enumerate()
    {
        forged.copy_within(model.clone(), at);
        forged[at + 24 + 16] = 10 + index as u8;
    }
    reseal_segment(&mut forged);
    for has_manifest in [true, false] {
        for lost in [carrier.start..carrier.start + 24, 0..carrier.start + 24] {
            change(&scene, |files| {
                files.retain(|name, _| has_manifest || name != "manifest");
                let segment = files.get_mut(FIRST).unwrap();
                segment[start..start + 1200].copy_from_slice(&forged[start..start + 1200]);
                segment[lost].fill(0);
            });
            let saved = salvage(&scene).1;
            assert!(
                saved
                    .queues
                    .values()
                    .flat_map(|queue| &queue.messages)
                    .all(|message| message.header.sequence == 1)
            );
        }
    }
}

#[test]
fn a_record_that_passes_its_segments_end_is_damage_and_not_a_torn_write() {
    let scene = three_messages(Ending::PowerCut);
    change_first(&scene, |bytes| {
        let last = records(bytes)[3].start;
        bytes[last + 6] = 1;
        reseal_segment(bytes);
    });
    assert_eq!(verify(&scene, HUB).worst(), Some(Severity::Damage));
    assert_eq!(
        failure(Hub::attach(&scene.site.location, HUB)),
        ErrorKind::ContainerDamaged
    );
}

#[test]
fn the_region_gives_back_what_the_disk_has_lost() {
    let long = String::from_utf8_lossy(&body_of(1, 20_000)).into_owned();
    let scene = scene(Ending::RegionStays, |hub| {
        write_all(hub, "Q", &["acknowledged"]);
        drain_text(hub, "Q");
        write_all(hub, "Q", &["in memory too", &long, "last"]);
        hub.writer("Q")
            .unwrap()
            .write(&Outgoing {
                durable: Some(false),
                ..Outgoing::new(b"memory")
            })
            .unwrap();
    });
    change(&scene, |files| {
        files.retain(|name, _| !name.starts_with("log-") && name != "manifest")
    });
    let (salvaged, saved) = salvage(&scene);
    assert_eq!(bodies(&saved, "Q"), ["in memory too", "last"]);
    assert_eq!(
        (
            told(&salvaged),
            salvaged.used_region,
            salvaged.left_in_region
        ),
        (vec![of("Q", Fate::Gone, 3..=3)], true, 1)
    );
}

#[test]
fn a_damaged_body_in_a_live_hub_gives_a_status_and_salvage_is_the_way_past_it() {
    let scene = scene(Ending::RegionStays, |hub| {
        write_all(hub, "Q", &[&"long ".repeat(5000), "behind it"])
    });
    flip(&scene, "long ");
    let hub = scene.site.attach();
    let error = hub.reader("Q").unwrap().read(&Select::FIRST).unwrap_err();
    assert!(
        error.kind() == ErrorKind::ContainerDamaged && error.to_string().contains("iqr salvage")
    );
    let verified = verify(&scene, HUB);
    assert!(verified.in_use && verified.findings[0].effects[0].sequences == [1..=1]);
    assert_eq!(
        failure(Hub::backup(&scene.site.location, HUB, &mut Vec::new())),
        ErrorKind::ContainerDamaged
    );
    assert_eq!(
        failure(Hub::salvage(&scene.site.location, HUB, NEW)),
        ErrorKind::HubInUse
    );
    drop(hub);
    assert_eq!(bodies(&salvage(&scene).1, "Q"), ["behind it"]);
}

#[test]
fn a_region_is_never_discarded_for_a_lost_index_or_damaged_slots() {
    let scene = three_messages(Ending::RegionStays);
    let harms: [fn(&mut Files); 3] = [
        |files| drop(files.remove("index")),
        |files| files.get_mut("slots").unwrap()[40] ^= 1,
        |files| files.get_mut("slots").unwrap().clear(),
    ];
    for harm in harms {
        change(&scene, harm);
        assert_eq!(verify(&scene, HUB).worst(), Some(Severity::Damage));
        assert_eq!(
            failure(Hub::attach(&scene.site.location, HUB)),
            ErrorKind::ContainerDamaged
        );
        assert_eq!(
            fs::read_dir(&scene.site.location.regions).unwrap().count(),
            1
        );
        Hub::remove_region(&scene.site.location, HUB).unwrap();
        assert_eq!(Contents::of(&scene.site.attach()).unwrap(), scene.confirmed);
    }
}

#[test]
fn verify_finds_a_scribbled_region_and_salvage_does_not_believe_it() {
    let scene = three_messages(Ending::RegionStays);
    let scribble = || {
        let region = fs::read_dir(&scene.site.location.regions)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        let mut bytes = fs::read(&region).unwrap();
        let at = offset_of(&bytes, "third");
        bytes[at - 56] ^= 8;
        fs::write(region, bytes).unwrap();
    };
    scribble();
    assert_eq!(verify(&scene, HUB).worst(), Some(Severity::Damage));
    flip(&scene, "first");
    scribble();
    let (salvaged, saved) = salvage(&scene);
    assert_eq!(
        (salvaged.used_region, bodies(&saved, "Q")),
        (false, vec!["second".into(), "third".into()])
    );
    assert!(salvaged.missed_region);
}

#[test]
fn backup_refuses_nonsense_that_restore_would() {
    let scene = three_messages(Ending::Closed);
    change_first(&scene, |bytes| {
        let sequence = records(bytes)[3].start + 24 + 16;
        bytes[sequence] = 1;
        reseal_segment(bytes);
    });
    let error = Hub::backup(&scene.site.location, HUB, &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("makes no sense"), "{error}");
}
