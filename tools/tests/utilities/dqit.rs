use std::{fs, io};

use iqr::hub::{Outgoing, Properties};

use crate::site::{Site, assert_shows, wait_until};

/// The kinds of queue on which a failing `dqit` must lose nothing.
const KINDS: [&str; 4] = ["", "/jrn", "/noack", "/jrn/noack"];

fn with_three_messages(qualifiers: &str) -> Site {
    let site = Site::with_queue(qualifiers);
    site.ok("qit /id=q m1; qit /id=q m2; qit /id=q m3");
    site
}

#[test]
fn count_limits_the_reading_and_a_shortfall_has_its_own_status() {
    let site = with_three_messages("");
    let screen = site.ok("dqit /id=q /count=2");
    assert_shows(&screen, &["m1", "m2"]);
    assert!(!screen.contains("NOMESS"));
    assert_shows(&site.run(4, "dqit --id q --count 2").0, &["m3", "NOMESS"]);
    assert_shows(&site.run(4, "dqit /id=q /count=0").0, &["NOMESS"]);
}

#[test]
fn noack_and_all_remove_nothing() {
    for kind in KINDS {
        let site = with_three_messages(kind);
        for command in ["dqit /id=q /noack", "dqit /id=q /all"] {
            assert_shows(&site.ok(command), &["m1", "m2", "m3", "NOMESS"]);
        }
        assert_eq!(site.bodies("Q"), [b"m1", b"m2", b"m3"]);
    }
}

#[test]
fn noprint_discards() {
    let site = with_three_messages("");
    assert_eq!(site.ok("dqit /id=q /noprint /count=2"), "");
    assert_eq!(site.bodies("Q"), [b"m3"]);
}

#[test]
fn only_all_gets_past_another_reader() {
    let site = with_three_messages("");
    let _reader = site.hub().reader("Q").unwrap();
    site.refuses(5, "dqit /id=q", "-TOOMANYRDR, ");
    assert_shows(&site.ok("dqit /id=q /all"), &["m1", "m2", "m3"]);
}

#[test]
fn wait_waits_for_messages() {
    for (qualifier, left) in [("", 0), ("/all", 2)] {
        let site = Site::with_queue("");
        site.ok("qit /id=q early");
        let mut dqit = site.start(&format!("dqit /id=q /wait /count=2 {qualifier} >screen"));
        let screen = || fs::read_to_string(site.path("screen")).unwrap_or_default();
        wait_until(|| screen().contains("early"));
        site.ok("qit /id=q late");
        wait_until(|| dqit.0.try_wait().unwrap().is_some());
        assert!(dqit.0.wait().unwrap().success());
        assert_shows(&screen(), &["early", "late"]);
        assert_eq!(site.bodies("Q").len(), left);
    }
}

#[test]
fn output_that_fails_loses_nothing() {
    for kind in KINDS {
        let site = with_three_messages(kind);
        site.refuses(1, "dqit /id=q >/dev/full", "No space left");
        site.refuses(1, "dqit /id=q 1</dev/null", "Bad file descriptor");
        site.refuses(1, "dqit /id=q >&-", "message 1 stays on Q");
        let (_, closed_pipe) = io::pipe().unwrap();
        let status = site.shell("dqit /id=q 2>&-").stdout(closed_pipe).status();
        assert_eq!(status.unwrap().code(), Some(1));
        assert_eq!(site.bodies("Q"), [b"m1", b"m2", b"m3"]);
    }
}

#[test]
fn a_journaled_message_stays_until_its_file_is_on_disk() {
    let site = with_three_messages("/jrn");
    let failing_disk = r#"strace -o trace -P "$PWD/screen" -e inject=fdatasync:error=EIO:when=2"#;
    let script = format!("{failing_disk} dqit /id=q >screen");
    site.refuses(1, &script, "message 2 stays on Q");
    assert_eq!(site.bodies("Q"), [b"m2", b"m3"]);
}

#[test]
fn a_deep_queue_is_shown_whole() {
    const DEPTH: usize = 100_000;
    let site = Site::with_queue("");
    let writer = site.hub().writer("Q").unwrap();
    for _ in 0..DEPTH {
        writer.write(&Outgoing::new(b"coil")).unwrap();
    }
    for qualifier in ["/all", "/noack", ""] {
        let screen = site.ok(&format!("dqit /id=q {qualifier}"));
        assert_eq!(screen.matches("coil").count(), DEPTH, "{qualifier}");
    }
    assert!(site.bodies("Q").is_empty());
}

#[test]
fn being_killed_while_printing_loses_nothing() {
    for kind in KINDS {
        let site = Site::with_queue(&format!("/lngmax=2000000 {kind}"));
        site.ok("head -c 2000000 /dev/zero | qit /id=q /datafile -");
        let mut dqit = site.start("dqit /id=q");
        // It has begun, and no pipe holds the rest.
        io::Read::read_exact(dqit.0.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        drop(dqit);
        assert_shows(
            &site.ok("dqit /id=q"),
            &["Sequence number: 1 Message length: 2000000"],
        );
    }
}

#[test]
fn header_fields_and_binary_bodies_are_shown_safely() {
    let site = Site::with_queue("");
    let message = Outgoing {
        properties: Properties {
            source_node: b"A\x1b[H",
            destination_node: b"VAX2",
            message_type: 2,
            ..Properties::default()
        },
        ..Outgoing::new(b"\x1b]0;title\x07\0\x9b\\n")
    };
    site.hub().writer("Q").unwrap().write(&message).unwrap();
    let header = r"Source node name: A\x1b[H Destination node name: VAX2 Message type: 2";
    assert_shows(
        &site.ok("dqit /id=q"),
        &[header, r"\x1b]0;title\x07\x00\x9b\\n"],
    );
}

#[test]
fn time_shows_the_stamp_from_qit_and_leaves_other_messages_whole() {
    let site = Site::with_queue("");
    site.ok("qit /id=q /time stamped; qit /id=q 'never stamped'; qit /id=q short");
    assert_shows(
        &site.ok("dqit /id=q /time"),
        &[
            "Message length: 15",
            "Time in message:",
            "Time since then: 0 days and 00:",
            "- stamped",
            "Time in message: none",
            "- never stamped",
            "- short",
        ],
    );
}

#[test]
fn symbol_gives_a_shell_the_exact_text_of_one_message() {
    let site = Site::with_queue("");
    let text = b"it's $(touch x) `touch x` \\ \x1b[2J \xff\n\n";
    fs::write(site.path("text"), text).unwrap();
    site.ok("qit /id=q /datafile text; printf 'a\\0b' | qit /id=q /datafile -");
    let assignment = site.ok("dqit /id=q /symbol=Msg");
    assert!(!assignment.contains('\x1b'));
    site.ok(&format!("{assignment} printf %s \"$Msg\" >copy"));
    assert_eq!(fs::read(site.path("copy")).unwrap(), text);

    site.refuses(1, "dqit /id=q /symbol=m", "zero byte");
    site.refuses(2, "dqit /id=q '/symbol=a;b'", "shell variable");
    site.refuses(2, "dqit /id=q /symbol=m /count=2", "one message");
    assert_eq!(site.bodies("Q"), [b"a\0b"]);
    assert_eq!(
        site.run(4, "dqit /id=q /noprint >/dev/null; dqit /id=q /symbol=m")
            .0,
        ""
    );
}
