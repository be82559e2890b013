//! The plain commands that look at, bring and take messages.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use iqr::hub::Select;
use serde_json::json;

use crate::mishaps::{CONTROLS, holder};
use crate::site::{Running, Site, assert_shows, wait_until};
use crate::terminal::Terminal;

#[test]
fn lines_records_and_files_pass_through_a_pipeline() {
    let site = Site::with_queue("/jrn /lngmax=300000");
    assert_eq!(
        site.ok("seq 2000 | iqr send q; iqr receive q | tail -n 1"),
        "2000\n"
    );
    let saved = r"printf '\357\273\277a\r\n\r\n b\n\nc' | iqr send q; iqr receive q";
    assert_eq!(site.ok(saved), "a\n b\nc\n");
    let exact = r"printf 'a\r\nb\0\0c' | iqr send -0 q; iqr receive -0 q";
    assert_eq!(site.ok(exact), "a\r\nb\0\0c\0");
    site.ok(
        "head -c 300000 /dev/urandom >big; : >empty; iqr send q --file big empty big
             iqr receive q -n 1 --raw | cmp - big
             iqr receive q --to out/files >paths; ls out/files/* | cmp - paths
             cmp empty $(head -n 1 paths); cmp big $(tail -n 1 paths)",
    );
    site.refuses(4, "iqr receive q --timeout 10ms", "Q has no message");
    site.refuses(4, "iqr send q x; iqr receive q -n 2", "only 1 of 2");

    site.ok("iqr send q -- -first \"$(printf 'two\\nlines')\" last");
    let (lines, error) = site.run(1, "iqr receive q");
    assert_eq!((&*lines, site.bodies("Q").len()), ("-first\n", 2));
    assert_shows(
        &error,
        &["has a line end in it, so use --json", "stays on Q"],
    );
    assert_eq!(site.json("iqr peek q -n 1 --json")["deliveries"], 0);
}

#[test]
fn a_failed_send_says_how_far_it_got() {
    let site = Site::with_queue("/cntmax=300 /lngmax=4");
    site.refuses(
        5,
        "seq 400 | iqr send q",
        "300 messages written, and --skip=300 goes on",
    );
    let _waiting = site.start("sh -c 'seq 400 | iqr send q --skip=300 --wait'");
    assert_eq!(site.ok("iqr receive q -n 400 --wait"), site.ok("seq 400"));
    let (_, error) = site.run(1, "(echo a; cat /dev/zero) | iqr send q");
    assert_shows(
        &error,
        &[
            "line 2 of standard input is longer than 4 bytes",
            "1 message written",
            "the rest of the pipe was dropped",
        ],
    );
}

#[test]
fn a_slow_stream_is_not_held_back() {
    let site = Site::with_queue("/jrn");
    let mut sender = Running(
        site.shell("exec iqr send q")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut receiver = site.start("iqr receive q --wait");
    let mut lines = BufReader::new(receiver.0.stdout.take().unwrap()).lines();
    for (typed, line) in [("a\n", "a"), ("b\n\n\x1a\n", "b"), ("c\nunfinished", "c")] {
        sender
            .0
            .stdin
            .as_ref()
            .unwrap()
            .write_all(typed.as_bytes())
            .unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), line);
    }
    drop(sender.0.stdin.take());
    assert_eq!(lines.next().unwrap().unwrap(), "unfinished");
}

#[test]
fn peek_works_beside_a_reader_and_changes_nothing() {
    let site = Site::with_queue("");
    site.ok("iqr send q --priority 7 --type 3 --correlation-id 17 --expire 1h first");
    let mut reader = site.hub().reader("Q").unwrap();
    reader.read(&Select::FIRST).unwrap();
    site.ok("iqr send q $(printf %02000d 0); seq 12 | iqr send q");
    let (shown, note) = site.run(0, "iqr peek q");
    assert_shows(
        &shown,
        &[
            "Message 1: 5 bytes",
            "read 1 time, held by a reader, priority 7, type 3 Correlation id: 17 Expires:",
            "first",
            "... and 976 bytes more; see --full",
            "Message 10",
        ],
    );
    assert_eq!(note, "10 of 14 messages; --count 0 shows all\n");
    assert_shows(
        &site.ok("iqr peek q --sequence 12 --hex"),
        &["00000000 31 30 10"],
    );
    assert_eq!(
        site.json("iqr peek q --sequence 2 --json")["body"],
        "0".repeat(2000)
    );
    assert_eq!(site.ok("iqr peek q -n 0 --json").lines().count(), 14);
    site.refuses(4, "iqr peek q --sequence 99", "no message 99");
    let info = site.hub().queue_info("Q").unwrap();
    assert_eq!((info.depth, info.read), (14, 1));
}

#[test]
fn no_command_lets_a_message_control_the_terminal() {
    let site = Site::with_queue("");
    std::fs::write(site.path("body"), CONTROLS).unwrap();
    for command in [
        "iqr peek q",
        "iqr peek q --hex",
        "iqr peek q --json",
        "iqr receive q",
        "iqr receive q --raw",
        "iqr receive q -0",
        "iqr receive q --json",
        "dqit /id=q",
        "dqit /id=q /dumpfile=/dev/tty",
    ] {
        site.ok("iqr send q --file body --correlation-id \"$(cat body)\"");
        let (status, bytes) = Terminal::start(&site, command).end();
        assert!(status == Some(0) && bytes.len() > 10, "{command}: {bytes}");
        assert!(
            !bytes.contains(['\x1b', '\x07', '\u{9b}']),
            "{command}: {bytes:?}"
        );
    }
}

#[test]
fn move_and_purge_work_beside_a_reader() {
    let site = Site::with_queue("/jrn");
    site.ok("iqu /add=r /cntmax=2500; iqr send q held");
    let mut reader = site.hub().reader("Q").unwrap();
    reader.read(&Select::FIRST).unwrap();
    site.ok("seq 3000 | iqr send q");
    let moved = site.json("iqr move q r -n 2 --json");
    assert_eq!(
        moved,
        json!({"from": "Q", "to": "R", "moved": 2, "held": 1})
    );
    site.ok("iqr move q r --sequence 3001");
    site.run(4, "iqr move q r --sequence 1");
    site.refuses(2, "iqr move q q", "on queue Q already");
    site.refuses(5, "iqr move q r", "2497 messages moved, and the rest stay");
    assert_eq!(
        site.ok("iqr receive r"),
        site.ok("seq 2; echo 3000; seq 3 2499")
    );
    site.ok("iqr purge q --yes --sequence 2900; iqr peek q --sequence 2899");
    site.refuses(4, "iqr purge q --yes --sequence 2900", "no message 2900");
    assert_eq!(
        site.ok("iqr purge q --yes"),
        "Purged 499 messages from Q; 1 that a reader holds stayed\n"
    );
    assert_eq!(site.bodies("Q"), [b"held"]);
}

#[test]
fn a_purge_spares_what_came_after_the_question() {
    let site = Site::with_queue("");
    site.ok("iqr send q old");
    let mut terminal = Terminal::start(&site, "iqr purge q");
    terminal.await_text("[y/N]");
    site.ok("iqr send q new");
    terminal.press("y\n");
    assert_eq!(
        (terminal.end().0, site.bodies("Q")),
        (Some(0), vec![b"new".into()])
    );
}

#[test]
fn a_message_is_set_aside_by_hand_and_brought_back() {
    let site = Site::with_queue("/jrn");
    site.refuses(4, "iqr set-aside q", "Q is empty");
    site.ok("iqr send q good poison");
    let reader = holder(&site);
    site.refuses(
        5,
        "iqr set-aside q",
        &format!("dqit ({}); end that process first", reader.0.id()),
    );
    drop(reader);
    let second = Select {
        sequence: Some(2),
        ..Select::FIRST
    };
    for _ in 0..2 {
        site.hub().reader("Q").unwrap().read(&second).unwrap();
    }
    assert_eq!(
        site.json("iqr set-aside q --reason 'bad gauge' --json")["sequence"],
        2
    );
    assert_shows(
        &site.ok("iqr peek dead_letters"),
        &["Reason: set aside from Q: bad gauge poison"],
    );
    assert_eq!(
        site.ok("iqr move dead_letters q >&2; iqr receive q"),
        "good\npoison\n"
    );
}

#[test]
fn long_work_shows_progress_on_a_terminal_alone() {
    let site = Site::with_queue("/cntmax=100");
    site.ok(r#"seq 400 | sed 's/.*/{"body":"&"}/' >file"#);
    let terminal = Terminal::start(&site, "sh -c 'exec iqr send q --json --wait <file'");
    terminal.await_text("Written 100 of 400 messages, 25%");
    assert_eq!(site.run(0, "iqr receive q -n 400 --wait >/dev/null").1, "");
    wait_until(|| terminal.screen().trim().is_empty());
    assert_eq!(terminal.end().0, Some(0));
}
