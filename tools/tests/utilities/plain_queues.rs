//! The plain commands that make, show and remove hubs and queues.

use iqr::hub::{Hub, HubConfig, QueueConfig};
use serde_json::json;

use crate::mishaps::{CONTROLS, HOSTILE, holder, stall};
use crate::site::{Site, assert_shows};
use crate::terminal::Terminal;

#[test]
fn a_hub_and_its_queues_are_made_changed_and_shown() {
    let site = Site::empty();
    assert_shows(&site.ok("iqr hubs"), &["There is no hub", "iqr create"]);
    site.ok("iqr create --max-disk 1.5M --max-memory 4MiB --loss-window 50ms");
    assert_eq!(site.json("iqr hubs --json")[0]["state"], "not installed");
    site.ok(
        "iqr add q --journaled --max-messages 5 --max-bytes 1k --max-readers 3 --expire 90s \
                 --max-deliveries 4 --description Orders
             iqr add ring --volatile --max-length 1M; iqr add both --replicate-to q,ring
             iqr send both hello; iqr add q --volatile; iqu /modify=q /cntmax=6
             iqr modify ring --volatile=false --reader-only --auto-acknowledge",
    );
    let reader = holder(&site);
    let list = site.json("iqr list --json");
    assert_eq!(list["settings"]["max_container_bytes"], 1_572_864);
    let [both, dead, queue, ring] = [0, 1, 2, 3].map(|at| &list["queues"][at]);
    let settings = json!({
        "description": "Orders", "journaled": true, "volatile": false, "reader_only": false,
        "auto_acknowledge": false, "temporary": false, "max_messages": 6, "max_bytes": 1024,
        "max_length": 8192, "max_readers": 3, "max_deliveries": 4, "dead_letters": "DEAD_LETTERS",
        "expire_seconds": 90.0, "replicate_to": null,
    });
    assert_eq!(queue["settings"], settings);
    assert_eq!(
        queue["readers"],
        json!([{"pid": reader.0.id(), "process": "dqit", "held": 1}])
    );
    assert_eq!(
        (&queue["oldest"]["held"], &queue["messages"]),
        (&json!(true), &json!(1))
    );
    assert_eq!(both["settings"]["replicate_to"], json!(["Q", "RING"]));
    assert!(dead["settings"]["journaled"] == true && ring["settings"]["volatile"] == false);
    for command in ["iqr show q --json", "dmpque /json /count=1"] {
        assert!(
            site.json(command)
                .to_string()
                .contains(&settings.to_string())
        );
    }
    assert_eq!(
        site.json("iqu /info /json")["hubs"][0]["settings"],
        list["settings"]
    );

    let row = format!("0 0 dqit ({}) journaled, expires in 1m 30s", reader.0.id());
    assert_shows(
        &site.ok("iqr list"),
        &["Queue Messages Limit", "Q 1 6 1 5 B", &row, "RING"],
    );
    assert!(!site.ok("iqr list in").contains("BOTH"));
    assert_shows(
        &site.ok("iqr show q"),
        &[
            "Oldest: message 1,",
            "read 1 time, and held now",
            "Reader: dqit",
        ],
    );
    assert_shows(&site.ok("iqr hubs"), &["PLANT 4 2", "installed"]);
    site.ok("iqr modify q --max-deliveries 0 --expire 0");
    let config = site.hub().queue_info("Q").unwrap().config;
    assert!(config.dead_letters.is_empty() && !config.timed);
}

#[test]
fn what_destroys_asks_first() {
    for (command, question) in [
        (
            "iqr purge q",
            "throw away 2 messages on queue Q of hub PLANT",
        ),
        (
            "iqr delete q",
            "delete queue Q of hub PLANT, with 2 messages",
        ),
        (
            "iqr destroy plant",
            "delete hub PLANT, with 1 queue and 2 messages",
        ),
        ("iqr restore --replace empty plant", "replace hub PLANT"),
    ] {
        let site = Site::with_queue("");
        site.ok("iqr backup plant empty; iqr send q a b");
        assert_shows(
            &site.run(2, &format!("echo y | {command}")).1,
            &[question, "add --yes"],
        );
        let depth = || {
            Hub::attach(&site.location(), "PLANT")
                .and_then(|it| it.queue_info("Q"))
                .map_or(0, |it| it.depth)
        };
        for (answer, status, left) in [("\n", 1, 2), ("Y\n", 0, 0)] {
            let mut terminal = Terminal::start(&site, command);
            terminal.await_text(question);
            terminal.press(answer);
            assert_eq!(
                (terminal.end().0, depth()),
                (Some(status), left),
                "{command}"
            );
        }
    }
}

#[test]
fn an_error_says_what_to_do_next() {
    let site = Site::with_queue("/cntmax=1 /lngmax=3");
    site.ok("iqr send q a");
    let _reader = holder(&site);
    for (status, command, advice) in [
        (2, "unset IQRHUB; iqr list", "set IQRHUB"),
        (3, "iqr list --hub none", "`iqr hubs` lists"),
        (3, "iqr peek none", "`iqr list` shows the queues"),
        (5, "iqr send q b", "raise the queue's limit"),
        (1, "iqr send q long", "--max-length"),
        (
            5,
            "iqr receive q",
            "`iqr peek`, `move` and `purge` work beside it",
        ),
        (5, "iqr destroy -y plant", "Stop its programs first"),
        (2, "iqr add seventeen_letters", "--exact-name"),
        (2, "iqr modify q --dead-letters d", "needs --max-deliveries"),
        (2, "iqr modify q --max-bytes 3x", "such as 4096, 64K or 10G"),
        (2, "iqr lsit", "did you mean list?"),
    ] {
        site.refuses(status, command, advice);
    }
}

#[test]
fn any_name_is_found_and_stays_text() {
    let site = Site::empty();
    Hub::create(&site.location(), "long.lower_case", &HubConfig::default()).unwrap();
    let config = QueueConfig {
        description: CONTROLS.into(),
        ..QueueConfig::default()
    };
    let hub = Hub::attach(&site.location(), "long.lower_case").unwrap();
    hub.add_queue(HOSTILE, &config).unwrap();
    std::fs::write(site.path("name"), HOSTILE).unwrap();
    let (shown, errors) = site.run(
        0,
        r#"export IQRHUB=long.lower_case; q=$(cat name)
        iqr add --exact-name other; iqr send "$q" x; iqr list; iqr list --json; iqr show "$q"
        iqr peek --json "$q"; iqr doctor --overdue 0 || true; iqr set-aside "$q" --to other
        iqr peek other; iqr move other "$q"; iqr purge "$q" || true; iqr delete -y "$q""#,
    );
    assert!(
        shown.contains("<img")
            && !(shown + &errors).contains(['\x1b', '\x07', '\u{9b}', '\u{202e}'])
    );
    assert_eq!(hub.queue_names().unwrap(), ["other"]);
}

#[test]
fn every_command_finds_a_queue_by_a_padded_name() {
    let site = Site::with_queue("");
    site.ok("iqr send 'q  ' a; iqr show 'q  '; iqr peek 'q  '; dmpqlck 'q  '");
    assert_eq!(site.ok("iqr receive 'q  '"), "a\n");
}

#[test]
fn a_stalled_hub_is_still_listed() {
    let site = Site::with_queue("");
    site.ok("iqr send q a");
    let _stalled = stall(&site);
    for command in ["iqr list", "iqr show q", "dmpque", "dmpqlck q"] {
        let (shown, warning) = site.run(0, command);
        assert!(
            shown.contains('Q') && warning.contains("kill -CONT"),
            "{command}"
        );
    }
}

#[test]
fn a_deleted_queue_that_is_still_in_use_cannot_be_added() {
    let site = Site::with_queue("");
    let _writer = site.hub().writer("Q").unwrap();
    site.ok("iqr delete --yes q");
    for command in ["iqr add q", "iqu /add=q"] {
        site.refuses(3, command, "has been deleted");
    }
}
