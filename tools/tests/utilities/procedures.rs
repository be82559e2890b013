//! `IQU /DUMP`, `/OLDH` and `/BACKUP`, and running a site's command procedures.

use std::fs;
use std::time::Duration;

use iqr::hub::{Hub, HubConfig, QueueConfig};

use crate::mishaps::{CONTROLS, HOSTILE};
use crate::site::{Site, assert_shows};

const SITE: &str = include_str!("../procedures/MILL_STARTUP.COM");

fn definitions(site: &Site, hub: &str) -> (HubConfig, i64, Vec<(String, QueueConfig)>) {
    let hub = Hub::attach(&site.location(), hub).unwrap();
    let queues = hub
        .queues()
        .unwrap()
        .into_iter()
        .filter(|it| !it.config.temporary);
    let queues = queues.map(|it| (it.name, it.config)).collect();
    (hub.info().unwrap().config, hub.time_offset(), queues)
}

fn varied_site() -> Site {
    let site = Site::empty();
    site.ok(
        "iqu /create /fsize=90000 /msize=8192 /regmaxmqd=500 /window=20 --group $(id -g)
             iqu '/dtime=-1 02:03:04.05'",
    );
    let (hub, mut rng) = (site.hub(), fastrand::Rng::with_seed(5));
    let texts = [
        "",
        "in/out",
        "a \"b\" ! c -",
        "it''s 'HUB'",
        "(x,y) z ",
        "é\\x41",
        "lower",
        HOSTILE,
    ];
    let names = Vec::from_iter(
        (0..40).map(|at| format!("{}{at}", texts[at % texts.len()].repeat(1 + at / 32))),
    );
    for (at, name) in names.iter().enumerate() {
        let mut limit = |most| if rng.bool() { rng.u64(1..most) } else { 0 };
        let (max_messages, max_bytes, max_readers) =
            (limit(1 << 40), limit(1 << 40), limit(5) as u32);
        let stale_after = Duration::from_millis(limit(9) * [250, 60_000][at % 2]);
        let (replicating, is_limited) = (at % 7 == 6, at % 7 == 5);
        let config = QueueConfig {
            description: format!(
                "{}{}",
                texts[rng.usize(..texts.len())],
                ["", CONTROLS, "\n"][at % 3]
            ),
            max_messages,
            max_bytes,
            max_readers,
            max_message_bytes: rng.u64(1..=100 << 20),
            journaled: rng.bool(),
            volatile: rng.bool(),
            timed: !stale_after.is_zero(),
            stale_after,
            reader_only: rng.bool(),
            auto_acknowledge: rng.bool(),
            replicating,
            targets: names[at.saturating_sub(4 * usize::from(replicating))..at].into(),
            max_deliveries: if is_limited { 3 } else { 0 },
            dead_letters: if is_limited {
                names[at - 1].clone()
            } else {
                String::new()
            },
            temporary: false,
        };
        assert!(hub.add_queue(name, &config).unwrap());
    }
    site
}

#[test]
fn a_dump_rebuilds_every_definition_in_each_way() {
    let site = varied_site();
    let before = definitions(&site, "PLANT");
    assert!(
        !site
            .ok("iqu /dump | tee plant.com")
            .contains(['\x1b', '\u{9b}', '\u{202e}'])
    );
    site.ok(
        "iqu /create /oldh=plant old; iqu /create /oldh=hubs/PLANT path
             iqu /create /dump=plant.com dumped; iqu @plant all renamed
             iqu /remove /erase plant; iqu @PLANT; iqu @- <plant.com",
    );
    for hub in ["PLANT", "OLD", "PATH", "DUMPED", "RENAMED"] {
        assert_eq!(definitions(&site, hub), before, "{hub}");
    }
    site.ok("iqu @plant.com create bare; iqu /create /dump=plant.com /fsize=0 wide");
    assert!(definitions(&site, "BARE").2.is_empty());
    assert_eq!(definitions(&site, "WIDE").0.max_container_bytes, 0);
}

#[test]
fn a_plain_dump_is_what_a_person_would_write() {
    let site = Site::with_queue("/jrn /cntmax=10 /dual /descrp=Orders");
    site.ok("iqu /add=gone; iqu /add=both /replicate=q,gone; iqu /delete=gone /backup");
    let saved = fs::read_to_string(site.path("hubs/PLANT.COM")).unwrap();
    assert_shows(
        &saved,
        &[
            "$ HUB = \"PLANT\"",
            "$ IQU /ADD=Q /LNGMAX=8192 /CNTMAX=10 /JRN /DUAL /DESCRP=\"Orders\" 'HUB'",
            "names GONE, which is gone",
            "$ IQU /ADD=BOTH /LNGMAX=8192 /REPLICATE=(Q) 'HUB'",
        ],
    );
    site.refuses(
        1,
        "echo notes >notes; iqu /dump=notes",
        "IQU /DUMP did not write it",
    );
    site.ok("iqu /dump=again.com; iqu /dump=again.com; iqu @again all other");
    assert_eq!(definitions(&site, "OTHER").2.len(), 2);
    assert!(!site.ok("iqu /info").contains("PLANT.COM"));
}

#[test]
fn a_sites_procedure_runs_as_it_is_however_it_was_saved() {
    for text in [
        SITE.into(),
        format!("\u{feff}{}\x1a", SITE.replace('\n', " \r\n")),
        SITE.replace("$ ", "$\t")
            .replace("IQU", "iqu")
            .replace('\n', "\n\n"),
    ] {
        let site = Site::empty();
        fs::write(site.path("MILL_STARTUP.COM"), text).unwrap();
        let (_, remarks) = site.run(0, "iqu @mill_startup; iqu @mill_startup");
        assert_shows(
            &remarks,
            &["ignored: /LOC=", "ignored: RUN", "the hub exists"],
        );
        let (config, _, queues) = definitions(&site, "MILL");
        assert_eq!(
            (config.max_container_bytes, config.max_region_bytes),
            (4000 * 512, 4096 * 512)
        );
        let names = Vec::from_iter(queues.iter().map(|(name, _)| name.as_str()));
        assert_eq!(names, ["ALARMS", "BOTH", "COILS", "SLAB$01"]);
        let [alarms, both, coils, _] = [0, 1, 2, 3].map(|at| &queues[at].1);
        assert_eq!(coils.description, "Coils \"in/out\" ! for MILL");
        assert!(coils.journaled && coils.max_messages == 200 && alarms.volatile);
        assert_eq!(both.targets, ["COILS", "ALARMS"]);
    }
}

#[test]
fn one_line_that_cannot_be_understood_stops_them_all() {
    let site = Site::empty();
    for (line, complaint) in [
        ("$ IQY/ADD=A", "unknown command: IQY/ADD=A"),
        ("$ IQU/ADD=A/JRNX", "unknown qualifier /JRNX"),
        ("$ IQU/ADD=A/CNTMAX=many", "many"),
        ("$ IQU/ADD=A/DESCRP=\"open", "a quote is not closed"),
        ("$ IQU/ADD=SEVENTEEN_LETTERS", "is not 1 to 16"),
        ("$ IQU/ADD=A 'HUB'", "the symbol HUB has no value"),
        (
            "$ IF F$SEARCH(\"X\") .EQS. \"\" THEN IQU/ADD=A",
            "F$SEARCH is not known outside VMS",
        ),
        (
            "$ IF .NOT. $STATUS THEN IQU/ADD=A",
            "$STATUS is not known outside VMS",
        ),
        ("IQU/ADD=A", "it has no $"),
        ("$ IF 1", "this IF has no ENDIF"),
        ("$ GOTO EARLIER", "no label EARLIER follows"),
    ] {
        fs::write(site.path("a.com"), format!("$ IQU/CREATE\n{line}\n")).unwrap();
        assert_shows(
            &site.run(1, "iqu @a").1,
            &["a.com:2: refused:", complaint, "nothing run"],
        );
    }
    let asking = "$ SURE = 1\n$ INQUIRE SURE \"Sure\"\n$ IF SURE THEN IQU/CREATE\n";
    fs::write(site.path("a.com"), asking).unwrap();
    site.refuses(1, "iqu @a", "SURE is read on line 2");
    site.refuses(1, "iqu /create /dump=a.com", "SURE is read on line 2");
    let doubling = format!(
        "$ A = \"xx\"\n{}$ IQU/ADD=Q/DESCRP='A'\n",
        "$ A = A + A\n".repeat(99)
    );
    fs::write(
        site.path("a.com"),
        doubling + &format!("$ IF {} THEN IQU/INFO", "(".repeat(9000)),
    )
    .unwrap();
    assert_shows(
        &site.run(1, "iqu @a").1,
        &["longer than", "nested too deeply"],
    );
    site.refuses(1, "iqu @/dev/zero", "longer than 128 MiB");
    site.refuses(1, "iqu @/dev/null", "no IQU command");
    assert!(site.location().hubs().unwrap().is_empty());
}

#[test]
fn a_failure_stops_a_procedure_unless_it_says_otherwise() {
    let site = Site::with_queue("");
    let lines = "$ IQU/DELETE=NONE\n$ IQU/ADD=LATER\n";
    fs::write(site.path("a.com"), lines).unwrap();
    site.refuses(
        3,
        "iqu @a",
        "a.com:1: the hub has no queue named NONE; the lines after it were not run",
    );
    assert!(site.hub().queue_info("LATER").is_err());
    for (setting, goes_on) in [
        ("$ IF F$MODE() .EQS. \"BATCH\" THEN SET NOON", false),
        ("$ SET NOON\n$ ON ERROR THEN EXIT", true),
        ("$ ON SEVERE_ERROR THEN EXIT", true),
        (
            "$ ON WARNING THEN CONTINUE\n$ DEFINE IQRHUB OTHER\n$ DEASSIGN IQRHUB",
            true,
        ),
    ] {
        fs::write(site.path("a.com"), format!("{setting}\n{lines}")).unwrap();
        site.refuses(3, "iqu @a", "no queue named NONE");
        assert_eq!(
            site.hub().delete_queue("LATER").is_ok(),
            goes_on,
            "{setting}"
        );
    }
}

#[test]
fn it_never_runs_a_line_that_dcl_might_not() {
    let site = Site::with_queue("");
    for (status, lines) in [
        (0, "IQU/INFO|IF P1 .EQS. \"\" THEN STOP"),
        (3, "ON ERROR THEN GOTO CONTINUE_HERE|IQU/DELETE=NONE"),
        (
            0,
            "IQU :== $IQR:IQU_V5.EXE|X = \"Y\"|X == \"N\"|IQU/INFO|IF X THEN EXIT",
        ),
        (1, "OPEN/READ/ERROR=CONTINUE_HERE F FLAG.DAT"),
        (1, "X = 0|DELETE/SYMBOL X|IF X THEN EXIT"),
        (1, "CREATE X.COM|DECK/DOLLARS=\"END\"|EOD"),
        (1, "IQU/INFO|CREATE X.COM|DECK"),
        (1, "DEFINE/USER IQRHUB PLANT"),
    ] {
        let text = format!("$ {lines}|IQU/DELETE=Q|CONTINUE_HERE:").replace('|', "\n$ ");
        fs::write(site.path("a.com"), text).unwrap();
        site.run(status, "iqu @a");
        assert!(site.hub().queue_info("Q").is_ok(), "{lines}");
    }
}

#[test]
fn a_dump_says_when_it_leaves_mqs_objects_out() {
    let site = Site::with_queue("");
    let note = "$! Note: MQ's objects and attributes are not in this";
    assert!(!site.ok("iqu /dump").contains(note));
    let dump = site.run(0, "crtmqm -z QM; IQRHUB=QM iqu /dump").0;
    assert!(dump.contains(note), "{dump}");
}
