//! Repairs and backups when the region is at fault too, or the operator slips.

use std::fs;
use std::path::PathBuf;

use crate::rescue::{SEGMENT, flip, site_with_three_messages};
use crate::site::{Site, assert_shows};

fn region(site: &Site) -> PathBuf {
    fs::read_dir(site.path("regions"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
}

fn scribble(site: &Site, offset: usize) {
    use std::os::unix::fs::FileExt;
    let byte = fs::read(region(site)).unwrap()[offset] ^ 0x21;
    let file = fs::File::options().write(true).open(region(site)).unwrap();
    file.write_all_at(&[byte], offset as u64).unwrap();
}

#[test]
fn the_region_is_used_unchanged_on_a_read_only_disk_and_without_an_index() {
    let site = site_with_three_messages();
    site.ok("iqu /add=memory; qit /id=memory fleeting");
    flip(&site, SEGMENT, "second");
    let before = fs::read(region(&site)).unwrap();
    for script in [
        "unshare --map-root-user --mount sh -ec 'mount --bind -o ro hubs/PLANT hubs/PLANT; iqr salvage plant one'",
        "rm hubs/PLANT/index; iqr salvage plant two",
    ] {
        assert_shows(
            &site.run(7, script).0,
            &[
                "Q 3 messages",
                "region of PLANT: 1 message",
                "No journaled message is gone",
            ],
        );
    }
    assert!(fs::read(region(&site)).unwrap() == before);
}

#[test]
fn a_region_that_is_not_whole_is_named_by_verify_and_salvage() {
    let site = site_with_three_messages();
    scribble(&site, 0);
    let named = ["NOTE", "iqr-PLANT-", "overwritten"];
    assert_shows(
        &site.ok("iqr verify"),
        &[&named[..], &["the region was not checked"]].concat(),
    );
    site.refuses(1, "iqr verify --region", "could not be checked");
    assert_shows(
        &site.run(7, "iqr salvage plant new").0,
        &[&named[..], &["could not be used"]].concat(),
    );
    scribble(&site, 0);
    scribble(&site, 8);
    assert_shows(&site.run(7, "iqr verify").0, &["another release"]);
}

#[test]
fn a_hub_that_no_program_can_attach_to_is_not_sound() {
    let site = site_with_three_messages();
    let _hub = site.hub();
    for harm in [
        |site: &Site| scribble(site, 0),
        |site: &Site| fs::remove_file(region(site)).unwrap(),
    ] {
        harm(&site);
        assert_shows(
            &site.run(7, "iqr verify").0,
            &["DAMAGE", "no other can attach", "iqu /remove PLANT"],
        );
    }
}

#[test]
fn a_scribble_on_the_journals_end_is_not_blamed_on_the_disk() {
    let site = site_with_three_messages();
    let hub = site.hub();
    // The end is the first word that names a place in the first segment.
    let bytes = fs::read(region(&site)).unwrap();
    let used = fs::read(site.path(SEGMENT))
        .unwrap()
        .iter()
        .rposition(|&byte| byte != 0)
        .unwrap() as u64;
    let is_end = |word: &[u8]| {
        (used..used + 32).contains(&(u64::from_le_bytes(word.try_into().unwrap()) ^ 1 << 32))
    };
    scribble(&site, 8 * bytes.chunks(8).position(is_end).unwrap() + 1);
    for attached in [Some(hub), None] {
        let shown = site.run(7, "iqr verify").0;
        assert_shows(&shown, &["DAMAGE", "iqr-PLANT-", "The journal is sound"]);
        assert!(!shown.contains("gone"), "{shown}");
        site.ok("iqr backup plant file");
        drop(attached);
    }
    site.ok("iqu /remove; iqr verify");
}

#[test]
fn a_lost_index_is_named_and_needs_no_salvage() {
    let site = site_with_three_messages();
    let shown = site.run(7, "rm hubs/PLANT/index; iqr verify").0;
    assert_shows(
        &shown,
        &[
            "PLANT/index:",
            "iqr backup",
            "iqu /remove PLANT",
            "not journaled",
        ],
    );
    assert!(!shown.contains("salvage"), "{shown}");
}

#[test]
fn programs_and_the_region_are_noticed_without_slots() {
    let site = site_with_three_messages();
    let hub = site.hub();
    site.ok("iqr backup plant file; rm hubs/PLANT/slots");
    for command in [
        "iqr salvage plant new",
        "iqr restore --replace --yes file plant",
    ] {
        site.refuses(5, command, "stop them first");
    }
    drop(hub);
    assert_shows(
        &site.run(7, "iqr salvage plant new").0,
        &["NOTE", "iqr-PLANT-", "was not used"],
    );
}

#[test]
fn a_backup_takes_the_place_of_nothing_else() {
    let site = site_with_three_messages();
    site.ok("iqu /create other; iqr backup other others; ln -s unmounted/file dangling");
    for (target, cause) in [
        ("dangling", "leads nowhere"),
        ("others", "backup of hub OTHER"),
        ("hubs/PLANT/index", "own folder"),
        ("hubs/OTHER/file", "own folder"),
        ("bin", "not a file or a pipe"),
        ("/dev/ptmx", "is a terminal"),
    ] {
        site.refuses(2, &format!("iqr backup plant {target}"), cause);
    }
}

#[test]
fn a_restore_replaces_only_its_own_hub_and_only_a_hub() {
    let site = site_with_three_messages();
    site.ok("iqu /create other; iqr backup other others; iqr backup plant file; qit /id=q later");
    site.refuses(
        2,
        "iqr restore --replace --yes others plant",
        "backup of hub OTHER",
    );
    site.refuses(
        2,
        "mv file hubs/PLANT; iqr restore --replace --yes hubs/PLANT/file plant",
        "holds `file`",
    );
    assert_eq!(site.bodies("Q").len(), 4);
    let complaint = site
        .run(
            1,
            "mkdir -p hubs/X/notes; iqr restore --replace --yes others x",
        )
        .1;
    assert!(complaint.contains("exists already") && !complaint.contains("--replace"));
}

#[test]
fn a_report_has_totals_and_one_that_cannot_be_written_names_the_new_hub() {
    let site = site_with_three_messages();
    site.ok("iqu /remove");
    ["first", "third"]
        .iter()
        .for_each(|text| flip(&site, SEGMENT, text));
    assert_shows(
        &site.run(7, "iqr verify").0,
        &["In all: gone: queue Q, 2 messages"],
    );
    site.refuses(1, "iqr salvage plant new >/dev/full", "hub NEW was made");
}

#[test]
fn a_queue_that_is_lost_whole_is_said_to_take_its_messages() {
    let site = site_with_three_messages();
    site.ok("iqu /remove");
    let mut bytes = fs::read(site.path(SEGMENT)).unwrap();
    bytes[32..].fill(0);
    fs::write(site.path(SEGMENT), bytes).unwrap();
    assert_shows(&site.run(7, "iqr verify").0, &["with its messages"]);
}

/// Kills a writer as it writes its record, and leaves some bytes where that would have been.
fn leave_half_a_record(site: &Site) {
    let end = |bytes: &[u8]| bytes.iter().rposition(|&byte| byte != 0).unwrap() + 1;
    let kill = format!("strace -o calls -P $PWD/{SEGMENT} -e inject=pwrite64:signal=KILL:when=1");
    site.run(137, &format!("{kill} qit /id=q unconfirmed"));
    let mut bytes = fs::read(site.path(SEGMENT)).unwrap();
    let start = end(&bytes).next_multiple_of(8) + 32;
    bytes[start..start + 8].fill(b'x');
    fs::write(site.path(SEGMENT), bytes).unwrap();
}

#[test]
fn a_dead_writers_half_record_is_not_blamed_on_the_disk() {
    let site = site_with_three_messages();
    leave_half_a_record(&site);
    let shown = site.ok("iqr backup plant file 2>&1; iqr salvage plant new; iqr verify");
    assert!(!shown.to_lowercase().contains("torn"), "{shown}");
    assert_eq!(site.bodies("Q").len(), 3);
}

#[test]
fn the_region_is_used_although_a_writer_died_in_a_commit() {
    let site = site_with_three_messages();
    leave_half_a_record(&site);
    flip(&site, SEGMENT, "second");
    let before = fs::read(site.path(SEGMENT)).unwrap();
    assert_shows(
        &site.ok("iqr salvage plant new"),
        &["Q 3 messages", "No journaled message is gone"],
    );
    assert!(fs::read(site.path(SEGMENT)).unwrap() == before);
}
