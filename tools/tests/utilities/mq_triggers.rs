//! `runmqtrm`.

use std::fs;

use crate::site::{Running, Site, assert_shows, wait_until};

const DEAD_LETTERS: &str = "SYSTEM.DEAD.LETTER.QUEUE";

/// The queue has a message, so a monitor that starts gets a trigger.
fn trigger(site: &Site, queue: &str, program: &str, more: &str) {
    site.mqsc(
        0,
        format!(
            "def process({queue}) applicid('{program}') {more}
             def ql({queue}) trigger process({queue}) initq(system.default.initiation.queue)"
        ),
    );
    site.ok(&format!("qit /id={queue} work"));
}

fn monitor(site: &Site) -> Running {
    site.start("runmqtrm >log 2>&1")
}

#[track_caller]
fn await_text(site: &Site, file: &str, text: &str) -> String {
    let read = || fs::read_to_string(site.path(file)).unwrap_or_default();
    wait_until(|| read().contains(text));
    read()
}

#[test]
fn the_program_gets_the_trigger_as_one_argument_that_the_shell_leaves_alone() {
    let site = Site::with_manager();
    let user_data = r#"userdata('''"; touch ran; $(touch ran) `touch ran` *')"#;
    let more = format!("envrdata('\"$IQRHUB\" last >got') {user_data}");
    trigger(&site, "A", "printf ''[%s]''", &more);
    let mut monitor = monitor(&site);
    let got = await_text(&site, "got", "[last]");
    let (argument, rest) = got[1..].split_at(732);
    assert_eq!(rest, "][plant][last]");
    assert_eq!(argument[..104], format!("TMC    2{:48}{:48}", "A", "A"));
    assert_eq!(
        argument[556..684].trim_end(),
        r#"'"; touch ran; $(touch ran) `touch ran` *"#
    );
    assert_eq!(argument[684..].trim_end(), "PLANT");
    assert!(!site.path("ran").exists());

    site.ok("endmqm -w PLANT");
    assert_eq!(monitor.0.wait().unwrap().code(), Some(0));
    assert!(site.bodies(DEAD_LETTERS).is_empty());
}

#[test]
fn a_program_is_waited_for_unless_it_is_put_in_the_background() {
    let site = Site::with_manager();
    // Each stays until the site is gone.
    let program = "echo started >$2; while test -e stay; do sleep 0.05; done";
    fs::write(site.path("stay"), program).unwrap();
    trigger(&site, "A", "sh stay", "envrdata('first &')");
    trigger(&site, "B", "sh stay", "envrdata('second')");
    trigger(&site, "C", "sh stay", "envrdata('third')");
    let mut monitor = monitor(&site);
    await_text(&site, "first", "started");
    await_text(&site, "second", "started");
    site.ok(&format!("kill -TERM {}", monitor.0.id()));
    assert_eq!(monitor.0.wait().unwrap().code(), Some(0));
    assert!(!await_text(&site, "log", "monitor ended").contains("queue C"));
}

#[test]
fn a_trigger_that_starts_nothing_becomes_a_dead_letter() {
    let site = Site::with_manager();
    trigger(&site, "A", "./absent", "");
    trigger(&site, "B", "./absent", "envrdata('&')");
    trigger(&site, "C", "./script", "");
    trigger(&site, "D", "true |", "");
    trigger(&site, "E", "false", "");
    site.ok("echo rubbish | iqr send SYSTEM.DEFAULT.INITIATION.QUEUE");
    let mut monitor = monitor(&site);
    await_text(&site, "log", "queue E, with exit status: 1");
    wait_until(|| site.bodies(DEAD_LETTERS).len() >= 5);
    site.ok("endmqm -i PLANT");
    assert_eq!(monitor.0.wait().unwrap().code(), Some(0));

    let reason = |letter: &Vec<u8>| i32::from_ne_bytes(letter[8..12].try_into().unwrap());
    let reasons = Vec::from_iter(site.bodies(DEAD_LETTERS).iter().map(reason));
    // MQFB_TM_ERROR, then MQFB_APPL_CANNOT_BE_STARTED.
    assert_eq!(reasons, [266, 265, 265, 265, 265]);
    let log = await_text(&site, "log", "monitor ended");
    assert_shows(
        &log,
        &["process 'A' was not started", "127", "dead-letter queue"],
    );
}

#[test]
fn a_trigger_that_has_waited_runs_what_is_defined_now() {
    let site = Site::with_manager();
    fs::write(
        site.path("stay"),
        "echo started >first; while test -e stay; do sleep 0.02; done",
    )
    .unwrap();
    trigger(&site, "A", "sh stay", "");
    trigger(&site, "B", "echo", "envrdata('before >second')");
    let _monitor = monitor(&site);
    await_text(&site, "first", "started");
    site.mqsc(0, "alter process(B) envrdata('after >second')");
    fs::remove_file(site.path("stay")).unwrap();
    await_text(&site, "second", "after");
    assert!(site.bodies(DEAD_LETTERS).is_empty());
}

#[test]
fn the_program_may_have_huge_pages() {
    let site = Site::with_manager();
    trigger(
        &site,
        "A",
        "grep -sh THP_enabled /proc/self/status",
        "envrdata('>got')",
    );
    let _monitor = monitor(&site);
    assert_shows(&await_text(&site, "got", "\n"), &["THP_enabled: 1"]);
}

#[test]
fn a_monitor_that_cannot_run_gives_20() {
    let site = Site::with_manager();
    site.refuses(20, "runmqtrm -q ABSENT", "MQRC_UNKNOWN_OBJECT_NAME");
    site.refuses(20, "runmqtrm -m OTHER", "AMQ8118E");
    site.refuses(20, "endmqm PLANT; runmqtrm", "AMQ8146E");
}
