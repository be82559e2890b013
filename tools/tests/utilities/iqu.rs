use std::time::Duration;

use iqr::hub::{Hub, HubConfig, QueueConfig};

use crate::site::{Site, assert_shows};

fn queue(site: &Site) -> QueueConfig {
    site.hub().queue_info("Q").unwrap().config
}

#[test]
fn add_sets_and_modify_changes_only_what_is_named() {
    let site =
        Site::with_queue("/JRN/VOL/CNTMAX=5/LNGMAX=99/NOACK/DUAL/EXPIRE=2/READER/DESCRP=Coils");
    let mut expected = QueueConfig {
        description: "Coils".into(),
        max_messages: 5,
        max_message_bytes: 99,
        max_readers: 2,
        journaled: true,
        volatile: true,
        timed: true,
        stale_after: Duration::from_secs(120),
        reader_only: true,
        auto_acknowledge: true,
        ..QueueConfig::default()
    };
    assert_eq!(queue(&site), expected);

    site.ok("iqu /modify=q /cntmax=6 /novol");
    (expected.max_messages, expected.volatile) = (6, false);
    assert_eq!(queue(&site), expected);

    site.ok("iqu --modify q --ack --no-dual --noreader --noexpire");
    (expected.auto_acknowledge, expected.max_readers) = (false, 1);
    (expected.reader_only, expected.timed) = (false, false);
    assert_eq!(queue(&site), expected);

    site.refuses(2, "iqu /modify=q /nojrn", "-INVARG, ");
    site.refuses(2, "iqu /modify=q", "nothing to change");
    site.refuses(2, "iqu /modify=q /lngmax=104857601", "104857600");
    site.refuses(0, "iqu /add=q /cntmax=1", "exists");
    assert_eq!(queue(&site), expected);
}

#[test]
fn a_plain_queue_has_one_reader_and_messages_of_8192_bytes() {
    let config = queue(&Site::with_queue(""));
    assert_eq!((config.max_readers, config.max_message_bytes), (1, 8192));
    assert!(!config.journaled && !config.auto_acknowledge);
}

#[test]
fn a_replicating_queue_feeds_its_list() {
    let site = Site::with_queue("");
    site.ok("iqu /add=r; iqu /add=both '/replicate=(q, r)'; qit /id=both one");
    site.ok("iqu --modify both --replicate r; qit /id=both two");
    assert_eq!(site.bodies("Q"), [b"one"]);
    assert_eq!(site.bodies("R"), [b"one", b"two"]);
    site.refuses(2, "iqu /add=bad /replicate=q,,r", "-INVALQNAME, ");
}

#[test]
fn delete_takes_a_queue_away() {
    let site = Site::with_queue("");
    site.ok("iqu /delete=q");
    site.run(3, "qit /id=q one");
    site.run(3, "iqu /delete=q");
}

#[test]
fn remove_keeps_the_journal_and_erase_does_not() {
    let site = Site::with_queue("");
    site.ok("iqu /add=j /jrn; qit /id=q memory; qit /id=j disk");
    let attached = site.hub();
    site.run(5, "iqu /remove");
    site.run(5, "iqu /remove /erase plant");
    drop(attached);

    site.ok("iqu /remove plant; iqu /remove plant; iqu /install plant");
    assert!(site.bodies("Q").is_empty());
    assert_eq!(site.bodies("J"), [b"disk"]);

    site.refuses(1, "iqu /create", "PLANT");
    site.refuses(2, "iqu /remove /erase", "<HUB>");
    site.ok("iqu /remove /erase plant");
    site.run(3, "iqu /install plant");
}

#[test]
fn create_and_install_set_the_hubs_limits() {
    let site = Site::empty();
    let group = site.ok("id -g").trim().parse().unwrap();
    site.ok(r#"iqu /create /fsize=4000 /window=50 /group="$(id -gn)""#);
    site.refuses(
        0,
        "iqu /install /msize=8192 /regmaxmqd=1 /cchmaxmqd=9",
        "no effect",
    );
    let expected = HubConfig {
        max_container_bytes: 4000 * 512,
        max_region_bytes: 8192 * 512,
        max_queues: 1,
        loss_window: Duration::from_millis(50),
        group: Some(group),
    };
    assert_eq!(Hub::config(&site.location(), "PLANT").unwrap(), expected);
    site.refuses(5, "iqu /add=a; iqu /add=b", "-MAXMSGQUEUES, ");

    site.ok("iqu /install; iqu /install /msize=8192");
    site.refuses(5, "iqu /install /window=0", "/REMOVE");
    site.ok("iqu /remove; iqu /install /window=0");
    assert_shows(
        &site.ok("iqu /info"),
        &["PLANT", "4000 blocks", "8192 blocks", "Loss window: none"],
    );
    site.refuses(2, "iqu /create /group=no-such-group other", "no-such-group");
    site.refuses(2, "iqu /create /group=4294967295 other", "no such group");
}

#[test]
fn loc_chooses_the_folder_of_containers() {
    let site = Site::empty();
    site.ok(
        r#"iqu /create/loc="$PWD/far"/fsize=999; iqu /add=q /loc=far; IQR_QQQQ=far qit /id=q one"#,
    );
    site.run(3, "dmpque");
}

#[test]
fn reset_zeroes_counters_and_keeps_messages() {
    let site = Site::with_queue("");
    site.ok("iqu /add=r; qit /id=q one; qit /id=r two; iqu /reset=q");
    let written = || ["Q", "R"].map(|name| site.hub().queue_info(name).unwrap().written);
    assert_eq!(written(), [0, 1]);
    site.ok("iqu /reset plant");
    assert_eq!(written(), [0, 0]);
    assert_eq!(site.bodies("Q"), [b"one"]);
}

#[test]
fn dtime_sets_and_shows_how_far_hub_time_is_ahead() {
    let site = Site::with_queue("");
    site.ok(r#"iqu /dtime="0 01:00:00.00" plant"#);
    assert_eq!(site.hub().time_offset(), 3_600_000_000_000);
    assert_shows(&site.ok("iqu /dtime"), &["Delta time: 0 01:00:00.00"]);
    site.ok(r#"iqu /dtime="-2 00:00:00.50""#);
    assert_eq!(site.hub().time_offset(), -172_800_500_000_000);
    assert_shows(&site.ok("iqu /dtime"), &["Delta time: -2 00:00:00.50"]);
    site.refuses(2, "iqu /dtime=soon", "'soon'");
}

#[test]
fn a_refused_erase_loses_nothing() {
    let site = Site::with_queue("");
    site.ok("qit /id=q kept");
    let no_renaming = "strace -o trace -e inject=/^rename:error=EACCES";
    site.refuses(
        6,
        &format!("{no_renaming} iqu /remove /erase $IQRHUB"),
        "NOPRIV",
    );
    assert_eq!(site.bodies("Q"), [b"kept"]);
}
