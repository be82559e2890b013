//! `DQIT /DUMPFILE` and `QIT /DUMPFILE`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread;
use std::time::Duration;

use iqr::hub::{Outgoing, Properties, Timestamp};

use crate::site::{Site, assert_shows, messages, wait_until};

#[test]
fn every_field_comes_back() {
    let site = Site::with_queue("/lngmax=200000");
    let (writer, mut rng) = (site.hub().writer("Q").unwrap(), fastrand::Rng::with_seed(8));
    for round in 0..300 {
        let mut bytes = |most: usize| match rng.u8(..4) {
            0 => Vec::new(),
            1 => "é\"\\\n\u{202e}\u{9b}{}".into(),
            _ => Vec::from_iter((0..rng.usize(..=most)).map(|_| rng.u8(..))),
        };
        let body = bytes(if round % 50 == 0 { 200_000 } else { 90 });
        let fields = [255, 255, 255, 255, 255, 4096, 255, 255].map(&mut bytes);
        let properties = Properties {
            source_node: &fields[0],
            destination_node: &fields[1],
            message_id: &fields[2],
            correlation_id: &fields[3],
            reply_to: &fields[4],
            tagged: &fields[5],
            reason: &fields[6],
            origin: &fields[7],
            message_type: rng.u16(..),
            tag: rng.u16(..3),
            first_written: rng.bool().then(|| Timestamp(rng.u64(..))),
            expires: rng.bool().then(|| Timestamp(rng.u64(1 << 63..))),
        };
        let message = Outgoing {
            priority: rng.u8(..=99),
            durable: Some(rng.u8(..10) == 0),
            pinned: rng.bool(),
            properties,
            ..Outgoing::new(&body)
        };
        writer.write(&message).unwrap();
    }
    let facts = |site: &Site, queue| {
        let each = messages(&site.hub(), queue).into_iter();
        Vec::from_iter(each.map(|it| format!("{:?}", it.to_outgoing())))
    };
    let before = facts(&site, "Q");
    site.ok("dqit /id=q /noprint /dumpfile=saved.dmp");
    assert!(site.bodies("Q").is_empty());
    assert_eq!(
        fs::metadata(site.path("saved.dmp"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    site.ok("qit /dumpfile saved.dmp");
    assert!(facts(&site, "Q") == before);

    site.ok("iqu /add=r /lngmax=200000; dqit /id=q /all /dumpfile=- | qit /id=r /dumpfile=-");
    assert!(facts(&site, "R") == before && facts(&site, "Q") == before);
    site.ok("iqr purge -y q; iqr receive --json r | iqr send --json q");
    assert!(facts(&site, "Q") == before);
}

#[test]
fn a_file_is_appended_to_and_never_overwritten() {
    let site = Site::with_queue("/jrn");
    site.ok("iqu /add=r; iqr send q a b; iqr send r c; echo notes >notes");
    assert_shows(
        &site.ok("dqit /id=q /count=1 /dumpfile=all"),
        &["FOLLOWS", "a"],
    );
    site.refuses(1, "dqit /id=q /dumpfile=all", "all exists; give /ADD");
    site.refuses(
        1,
        "dqit /id=q /dumpfile=notes/add",
        "notes is not a dump file",
    );
    site.refuses(2, "dqit /id=q /add", "--dumpfile");
    let torn = "printf '{\"queue\":\"Q\",\"bo' >>all; ";
    site.refuses(
        1,
        &format!("{torn} qit /dumpfile all"),
        "line 2 of all: it is cut short; nothing was written",
    );
    assert_shows(
        &site.run(0, "dqit /id=q /dumpfile=all/add").1,
        &["cut an unfinished line"],
    );
    site.ok("truncate -s -1 all; dqit /id=r /dumpfile=all /add; qit /dumpfile=all");
    assert_eq!(
        (site.bodies("Q"), site.bodies("R")),
        (vec![b"a".into(), b"b".into()], vec![b"c".into()])
    );
}

#[test]
fn a_message_stays_unless_it_is_safe_elsewhere() {
    let site = Site::with_queue("/jrn");
    site.ok("iqr send q a b c; mkdir folder");
    let failing =
        |call| format!("strace -f -o /dev/null -e trace={call} -e inject={call}:error=EIO");
    for command in [
        "dqit /id=q /noprint /dumpfile=/dev/full".into(),
        "dqit /id=q /dumpfile=- >/dev/full".into(),
        "dqit /id=q /dumpfile=- >&-".into(),
        "dqit /id=q /dumpfile=missing/file".into(),
        "iqr receive q >/dev/full".into(),
        "iqr receive q --to folder >/dev/full".into(),
        "iqr receive q --to /dev/null".into(),
        "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; iqr receive q >&4".into(),
        format!(
            "{} -P $PWD/file dqit /id=q /noprint /dumpfile=file",
            failing("fdatasync")
        ),
        format!(
            "{} -P $PWD/lines iqr receive q >lines",
            failing("fdatasync")
        ),
        format!(
            "{} -P $PWD dqit /id=q /noprint /dumpfile=new",
            failing("fsync")
        ),
        format!(
            "{} -P $PWD/folder iqr receive q --to folder",
            failing("fsync")
        ),
    ] {
        site.run(1, &command);
        assert_eq!(site.bodies("Q").len(), 3, "{command}");
    }
    assert_eq!(fs::read(site.path("file")).unwrap(), b"");
    assert_eq!(fs::read_dir(site.path("folder")).unwrap().count(), 0);
}

#[test]
fn killing_dqit_loses_nothing() {
    const MESSAGES: usize = 30_000;
    let (site, mut rng) = (Site::in_memory(), fastrand::Rng::with_seed(3));
    site.ok(&format!(
        "iqu /create; iqu /add=q /jrn; seq {MESSAGES} | iqr send q"
    ));
    let depth = || site.hub().queue_info("Q").unwrap().depth;
    for _ in 0..10 {
        let (before, _killed) = (
            depth(),
            site.start("dqit /id=q /noprint /dumpfile=all /add 2>&1"),
        );
        wait_until(|| depth() < before || before == 0);
        thread::sleep(Duration::from_micros(rng.u64(..3000)));
    }
    site.ok("dqit /id=q /noprint /dumpfile=all /add || test $? = 4; qit /dumpfile all");
    assert_eq!(BTreeSet::from_iter(site.bodies("Q")).len(), MESSAGES);
}

#[test]
fn a_mistake_in_a_file_writes_nothing_and_a_full_queue_says_where_to_go_on() {
    let site = Site::with_queue("/cntmax=3 /lngmax=4");
    for (line, status, complaint) in [
        (
            r#"{"queue":"Q","body":"x","prority":1}"#,
            1,
            "\"prority\" is not a field",
        ),
        (
            r#"{"queue":"Q","body":"x","priority":100}"#,
            1,
            "from 0 to 99",
        ),
        (r#"{"queue":"Q","body_base64":"*"}"#, 1, "must be in base64"),
        (r#"{"queue":"Q"}"#, 1, "it has no \"body\""),
        (r#"{"queue":"Q","body":"too long"}"#, 1, "limit is 4"),
        (r#"{"queue":"NONE","body":"x"}"#, 3, "no queue named NONE"),
        (r#"{"body":"x"}"#, 2, "give one with /ID"),
        ("[1]", 1, "not a JSON object"),
    ] {
        fs::write(
            site.path("file"),
            format!("{{\"queue\":\"Q\",\"body\":\"ok\"}}\n{line}\n"),
        )
        .unwrap();
        let (_, error) = site.run(status, "qit /dumpfile file");
        assert_shows(
            &error,
            &["line 2 of file", complaint, "nothing was written"],
        );
    }
    site.refuses(1, "qit /dumpfile=/dev/zero", "line 1");
    assert!(site.bodies("Q").is_empty());

    site.ok(r#"seq 5 | sed 's/.*/{"queue":"Q","body":"&"}/' >file"#);
    site.refuses(
        2,
        "qit /dumpfile file /skip=6",
        "more than the dump's 5 messages",
    );
    site.refuses(
        5,
        "qit /dumpfile file",
        "3 messages written, and /SKIP=3 goes on",
    );
    assert_eq!(
        site.ok("iqr receive q; qit /dumpfile file /skip=3; iqr receive q"),
        "1\n2\n3\n4\n5\n"
    );
}

#[test]
fn a_dump_reads_as_people_save_it() {
    let site = Site::with_queue("");
    let clean = "{\"queue\":\"Q\",\"body\":\"é\"}\n{\"queue\":\"q\",\"body\":\"b\"}\n";
    let wide = format!("\u{feff}{clean}");
    for text in [
        format!("\u{feff}{}\r\n\r\n\x1a", clean.replace('\n', "\r\n")).into_bytes(),
        clean.replace("\n{", "\n\n\t {").trim_end().into(),
        clean.replace("\n{", "\n\u{feff}{").into(),
        clean
            .replace("{", r#"{"written": "2026-01-31 13:00:00+05:30", "#)
            .into(),
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        fs::write(site.path("file"), text).unwrap();
        assert_eq!(site.ok("qit /dumpfile file; iqr receive q"), "é\nb\n");
    }
}

#[test]
fn a_dump_that_a_queue_would_discard_is_not_reported_as_restored() {
    let site = Site::with_queue("");
    site.ok("iqr send q a b; dqit /id=q /dumpfile=saved; iqr modify q --reader-only");
    site.refuses(
        5,
        "qit /dumpfile saved",
        "start its reader first; nothing was written",
    );
    site.ok("iqr modify q --reader-only=false --volatile --max-messages 1");
    site.refuses(
        5,
        "qit /dumpfile saved",
        "Q discarded 1 message: it is volatile",
    );
}
