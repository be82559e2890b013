//! `iqr verify`, `salvage`, `backup` and `restore`, as an operator meets them.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use iqr::hub::{Outgoing, QueueConfig};
use serde_json::{Value, json};

use crate::site::{Site, assert_shows, wait_until};

pub fn site_with_three_messages() -> Site {
    let site = Site::with_queue("/jrn");
    site.ok("for text in first second third; do qit /id=q $text; done");
    site
}

pub fn flip(site: &Site, file: &str, text: &str) {
    let mut bytes = fs::read(site.path(file)).unwrap();
    let at = bytes
        .windows(text.len())
        .position(|window| window == text.as_bytes());
    bytes[at.unwrap()] ^= 1;
    fs::write(site.path(file), bytes).unwrap();
}

pub const SEGMENT: &str = "hubs/PLANT/log-00000001";

#[test]
fn each_has_help_and_names_a_bad_command_line() {
    let site = Site::empty();
    assert_shows(
        &site.ok("iqr --help"),
        &["verify", "salvage", "backup", "restore"],
    );
    for command in ["verify", "salvage", "backup", "restore"] {
        assert_shows(
            &site.ok(&format!("iqr {command} --help")),
            &[&format!("Usage: iqr {command}"), "Exit status"],
        );
        site.refuses(2, &format!("iqr {command} a b c"), "unexpected argument");
    }
    for command in [
        "verify",
        "verify plant",
        "salvage plant new",
        "backup plant file",
    ] {
        site.refuses(3, &format!("iqr {command}"), "there is no hub PLANT");
    }
    site.refuses(2, "iqr verify ../x", "hub name");
    site.refuses(1, "iqr restore missing plant", "cannot read missing");
    assert_eq!(site.ok("ls -A . hubs"), ".:\nbin\nhubs\nregions\n\nhubs:\n");
}

#[test]
fn damage_is_named_and_the_rest_is_saved() {
    let site = site_with_three_messages();
    assert_shows(
        &site.ok("iqr verify"),
        &["Hub PLANT is sound", "the region was checked"],
    );
    site.ok("iqu /remove");
    flip(&site, SEGMENT, "second");
    site.refuses(1, "dqit /id=q", "`iqr verify` names all the damage");
    site.refuses(1, "iqr backup plant file", "iqr salvage");
    let named = [
        "DAMAGE",
        "log-00000001, bytes ",
        "checksum is wrong gone: queue Q, sequence 2",
    ];
    assert_shows(
        &site.run(7, "iqr verify").0,
        &[&named[..], &["is damaged", "iqr salvage --swap PLANT"]].concat(),
    );
    let report: Value = serde_json::from_str(&site.run(7, "iqr verify --json plant").0).unwrap();
    assert_eq!(
        report["findings"][0]["effects"],
        json!([{"subject": "messages", "name": "Q", "fate": "gone", "sequences": [[2, 2]]}])
    );
    assert_shows(
        &site.run(7, "iqr salvage plant new").0,
        &[&named[..], &["Made hub NEW", "Q 2 messages"]].concat(),
    );
    site.refuses(1, "iqr salvage plant new", "exists already");
    site.refuses(1, "iqr salvage plant plant", "exists already");
    // The steps that the manual gives.
    site.refuses(1, "iqr salvage --swap plant new", "exists already");
    assert_shows(
        &site.run(7, "iqr salvage --swap plant broken").0,
        &[
            "BROKEN/log-00000001",
            "Made hub PLANT from the journal of BROKEN",
        ],
    );
    site.run(7, "iqr verify broken");
    site.ok("iqr verify; iqu /remove /erase broken");
    assert_eq!(site.bodies("Q"), [b"first", b"third"]);
    assert!(!site.path("file").exists());
}

#[test]
fn salvage_takes_from_the_region_what_the_disk_has_lost() {
    let site = site_with_three_messages();
    flip(&site, SEGMENT, "second");
    assert_shows(&site.run(7, "iqr verify").0, &["before you reboot"]);
    let hub = site.hub();
    site.refuses(5, "iqr salvage plant new", "stop them first");
    drop(hub);
    let report: Value = serde_json::from_str(&site.ok("iqr salvage --json plant new")).unwrap();
    assert_eq!(
        (&report["used_region"], &report["queues"]),
        (&json!(true), &json!([{"name": "Q", "messages": 3}]))
    );
}

#[test]
fn a_read_only_disk_is_enough() {
    let site = site_with_three_messages();
    site.ok("iqu /remove");
    let commands = "mount --bind -o ro hubs/PLANT hubs/PLANT; ! touch hubs/PLANT/slots; iqr verify; iqr backup plant file; iqr salvage plant new";
    assert_shows(
        &site.ok(&format!(
            "unshare --map-root-user --mount sh -ec '{commands}'"
        )),
        &["is sound", "Q 3 messages"],
    );
}

#[test]
fn a_page_that_the_disk_cannot_read_costs_only_its_records() {
    let site = Site::with_queue("/jrn");
    site.ok("for n in 1 2 3 4 5 6 7 8; do qit /id=q $(printf %01000d $n); done; iqu /remove");
    // The first read is of the whole segment, and those after it are of its pages.
    let failing = |when: &str| {
        format!("strace -o calls -P $PWD/{SEGMENT} -e inject=pread64:error=EIO:when={when}")
    };
    let shown = site.run(7, &format!("{} iqr verify", failing("1..3+2"))).0;
    assert_shows(
        &shown,
        &[
            "bytes 4096-8191: the disk cannot read it",
            "gone: queue Q, sequence 4",
            "Q, sequence 5 onward",
        ],
    );
    // A pass that finds nothing wrong ends with one more read, of a record's header.
    site.ok(&format!("{} iqr verify", failing("2")));
    site.refuses(
        1,
        &format!("{} iqr salvage plant new", failing("3..5+2")),
        "does not read the same twice",
    );
    assert_eq!(site.ok("ls -A hubs"), "PLANT\n");
}

#[test]
fn root_leaves_a_hub_with_its_owner() {
    let site = site_with_three_messages();
    site.ok("iqu /remove; chown -R 4711 hubs/PLANT; iqr backup plant file; iqr salvage plant new; iqr restore --replace --yes file plant");
    assert_eq!(site.ok("stat -c %u hubs/* hubs/*/* | uniq"), "4711\n");
}

#[test]
fn a_torn_tail_has_a_status_of_its_own_until_its_file_is_deleted() {
    let site = site_with_three_messages();
    site.ok(&format!(
        "iqu /remove; printf torn | dd of={SEGMENT} bs=1 seek=9000 conv=notrunc"
    ));
    assert_shows(&site.run(8, "iqr verify").0, &["TORN", "log-00000001"]);
    assert_shows(&site.run(0, "iqr backup plant file").1, &["torn tail"]);
    assert_eq!(site.bodies("Q").len(), 3);
    assert_shows(&site.run(8, "iqr verify").0, &["TORN", "torn-00000001"]);
    site.ok("rm hubs/PLANT/torn-*; iqr verify");
}

#[test]
fn names_and_keys_reach_the_terminal_as_text() {
    let site = site_with_three_messages();
    let (hub, name) = (site.hub(), "evil\u{202e}name");
    hub.add_queue(
        name,
        &QueueConfig {
            journaled: true,
            ..QueueConfig::default()
        },
    )
    .unwrap();
    hub.writer(name)
        .unwrap()
        .write(&Outgoing::new(b"doomed"))
        .unwrap();
    for value in ["former", "latter"] {
        let mut transaction = hub.transaction();
        transaction.set(b"\x1b[2J\xff", value.as_bytes()).unwrap();
        transaction.commit().unwrap();
    }
    drop(hub);
    site.ok("iqu /remove; touch \"hubs/PLANT/torn-$(printf '\\033]0;x\\007')\"");
    ["doomed", "latter"]
        .iter()
        .for_each(|text| flip(&site, SEGMENT, text));
    for command in [
        "verify",
        "verify --json",
        "salvage plant one",
        "salvage --json plant two",
    ] {
        let shown = site.run(7, &format!("iqr {command}")).0;
        assert!(
            shown
                .chars()
                .all(|character| character == '\n' || (' '..='~').contains(&character))
        );
        assert_shows(
            &shown.replace("\\\\", "\\"),
            &[r"evil\xe2\x80\xaename", r"\x1b[2J\xff", r"torn-\x1b]"],
        );
    }
}

#[test]
fn a_backup_is_private_and_replaces_only_a_backup() {
    let site = site_with_three_messages();
    site.ok("umask 0; iqr backup plant file; qit /id=q fourth; iqr backup plant file; echo precious > notes");
    assert_eq!(
        fs::metadata(site.path("file"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    site.refuses(2, "iqr backup plant notes", "is not a backup");
    site.refuses(5, "iqr backup plant /dev/full", "No space");
    site.refuses(1, "iqr backup plant - >&-", "standard output");
    site.refuses(
        5,
        "trap '' XFSZ; ulimit -f 0; iqr backup plant file",
        "too large",
    );
    site.ok("iqr restore file copy; iqr backup plant - | gzip | gunzip | iqr restore - piped");
    for hub in ["copy", "piped"] {
        assert_shows(
            &site.ok(&format!("dqit /id=q /hub={hub} /count=4")),
            &["first", "second", "third", "fourth"],
        );
    }
    assert_eq!(
        site.ok("cat notes; ls -A"),
        "precious\nbin\nfile\nhubs\nnotes\nregions\n"
    );
}

#[test]
fn a_backup_is_synced_before_it_gets_its_name_and_the_name_after() {
    let site = site_with_three_messages();
    let calls = |command: &str| {
        site.ok(&format!("strace -y -o calls -e trace=fsync,fdatasync,rename,renameat,renameat2 {command}; cat calls"))
    };
    assert_shows(
        &calls("iqr backup plant file"),
        &["fsync(", "rename", "/file\"", "fsync("],
    );
    let restored = [
        "log-00000001>",
        "manifest.next>",
        "rename",
        "hubs/NEW\", ",
        "hubs/NEW\")",
        "fsync(",
        "/hubs>",
    ];
    assert_shows(&calls("iqr restore file new"), &restored);
}

#[test]
fn restore_refuses_with_the_cause_and_overwrites_only_when_asked() {
    let site = site_with_three_messages();
    site.ok("iqr backup plant file; cp file flipped; qit /id=q later");
    flip(&site, "flipped", "second");
    for (status, command, cause) in [
        (1, "iqr restore file plant", "--replace"),
        (
            1,
            "iqr restore --replace --yes flipped plant",
            "damaged at byte",
        ),
        (
            1,
            "head -c -1 file | iqr restore --replace --yes - plant",
            "cut short",
        ),
        (
            1,
            "cat file file | iqr restore --replace --yes - plant",
            "bytes follow its end",
        ),
        (1, "iqr restore --replace --yes - plant", "is empty"),
        (
            1,
            "iqr restore --replace --yes /dev/zero plant",
            "not a backup",
        ),
    ] {
        site.refuses(status, command, cause);
    }
    let hub = site.hub();
    site.refuses(
        5,
        "iqr restore --replace --yes file plant",
        "stop them first",
    );
    drop(hub);
    assert_eq!(
        (site.bodies("Q").len(), site.ok("ls -A hubs")),
        (4, "PLANT\n".into())
    );
    site.ok("iqr restore --replace --yes file plant");
    assert_eq!(site.ok("ls -A hubs regions"), "hubs:\nPLANT\n\nregions:\n");
    assert_eq!(site.bodies("Q").len(), 3);
    site.ok(
        "rm hubs/PLANT/slots hubs/PLANT/manifest; iqr restore --replace --yes file plant; iqr verify",
    );
}

#[test]
fn a_hub_that_exists_just_as_typed_is_the_one_that_is_meant() {
    let site = Site::in_memory();
    site.ok("iqr create qm1");
    for name in ["qm1", "saturn.queue.manager"] {
        let printed = site.ok(&format!(
            "crtmqm -z {name}; export IQRHUB={name}
            iqr add q --journaled; iqr send q kept; iqr backup {name} {name}.backup
            iqr purge q --yes; iqr restore --replace --yes {name}.backup {name}
            iqr destroy --yes {name}; iqr restore - {name} <{name}.backup
            iqr verify; iqr salvage --swap {name} old; iqr destroy --yes old; iqr receive q"
        ));
        assert_shows(&printed, &[&format!("Hub {name} is sound"), "kept"]);
    }
}

#[test]
fn a_killed_restore_leaves_the_old_hub_and_the_next_clears_up() {
    let site = site_with_three_messages();
    site.ok("iqr backup plant file; qit /id=q later; mkfifo pipe");
    let restore = site.start("iqr restore --replace --yes pipe plant");
    let mut pipe = fs::File::options()
        .write(true)
        .open(site.path("pipe"))
        .unwrap();
    std::io::Write::write_all(&mut pipe, &fs::read(site.path("file")).unwrap()[..200]).unwrap();
    wait_until(|| site.path("hubs/.draft-PLANT/hubs/PLANT").exists());
    site.refuses(
        5,
        "iqr restore --replace --yes file plant",
        "another command",
    );
    drop(restore);
    assert_eq!(site.bodies("Q").len(), 4);
    assert_eq!(
        site.ok("iqr restore --replace --yes file plant; ls -A hubs"),
        "PLANT\n"
    );
}

#[test]
fn a_group_is_handed_on_by_the_old_hub_and_never_by_a_backup() {
    let site = Site::empty();
    site.ok("iqu /create /group=$(id -g); iqr backup plant file; iqr salvage plant saved");
    assert_shows(
        &site.run(0, "iqr restore file private").1,
        &["this one is private"],
    );
    site.ok("iqr restore --replace --yes file plant; iqr restore --group $(id -g) file shared");
    for (hub, mode) in [
        ("PRIVATE", 0o600),
        ("SAVED", 0o660),
        ("PLANT", 0o660),
        ("SHARED", 0o660),
    ] {
        for file in fs::read_dir(site.path("hubs").join(hub)).unwrap() {
            assert_eq!(
                file.unwrap().metadata().unwrap().mode() & 0o777,
                mode,
                "{hub}"
            );
        }
    }
}
