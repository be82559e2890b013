//! `crtmqm`, `strmqm`, `endmqm`, `dltmqm` and `dspmq`.

use iqr::mq::{DEFAULT_INITIATION_QUEUE, Family, Monitor, State};

use crate::site::{Site, assert_shows, wait_until};

#[test]
fn a_queue_manager_is_made_started_ended_and_deleted() {
    let site = Site::in_memory();
    site.ok(
        "crtmqm -lc -lf 4096 -lp 3 -ls 2 -c 'The mill' -u DLQ -d OUT -h 9 -t 8 -x 7 -p 1414 PLANT",
    );
    assert_shows(
        &site.ok("strmqm -z PLANT; echo 'dis qmgr' | runmqsc"),
        &[
            "DEADQ(DLQ)",
            "DEFXMITQ(OUT)",
            "DESCR(The mill)",
            "MAXHANDS(9)",
            "MAXUMSGS(7)",
            "TRIGINT(8)",
        ],
    );
    let listener = site
        .manager()
        .find(Family::Listener, "SYSTEM.LISTENER.TCP.1");
    assert!(listener.unwrap().unwrap().is("PORT", "1414"));
    site.refuses(8, "crtmqm PLANT", "AMQ8110E");
    site.refuses(5, "strmqm PLANT", "is running");
    site.refuses(5, "dltmqm PLANT", "is running");
    assert_eq!(
        site.ok("dspmq"),
        format!("{:58}STATUS(Running)\n", "QMNAME(PLANT)")
    );

    assert_shows(
        &site.ok("endmqm PLANT; dspmq -n -m PLANT"),
        &["ended.", "STATUS(ENDED NORMALLY)"],
    );
    site.refuses(40, "endmqm PLANT", "AMQ8146E");
    let attached = site.hub();
    site.refuses(24, "dltmqm PLANT", "PLANT");
    drop(attached);
    assert_eq!(site.ok("dltmqm -z PLANT; dspmq"), "");
    for command in ["strmqm", "endmqm", "dltmqm"] {
        site.refuses(16, &format!("{command} PLANT"), "AMQ8118E");
    }
    site.refuses(72, "dspmq -m PLANT", "PLANT");
}

#[test]
fn a_bad_command_line_makes_nothing() {
    let site = Site::in_memory();
    site.refuses(72, "crtmqm ../out", "name");
    site.refuses(36, "crtmqm -u 'a b' PLANT", "DEADQ takes a name");
    site.refuses(36, "crtmqm -p 70000 PLANT", "PORT takes a number");
    site.refuses(36, "crtmqm", "QMNAME");
    site.refuses(36, "endmqm -i -w PLANT", "cannot be used with");
    assert!(site.location().hubs().unwrap().is_empty());
}

#[test]
fn the_default_queue_manager_is_the_one_made_with_q() {
    let site = Site::in_memory();
    let screen =
        site.ok("unset IQRHUB; crtmqm -z -q mill.one; crtmqm -z TWO; strmqm; dspmq -o all");
    assert_shows(
        &screen,
        &[
            "'mill.one' started",
            "QMNAME(TWO) STATUS(Ended normally) DEFAULT(no)",
            "QMNAME(mill.one) STATUS(Running) DEFAULT(yes)",
        ],
    );
    let gone = "unset IQRHUB; endmqm mill.one; dltmqm mill.one; strmqm";
    site.refuses(72, gone, "none is the default");
}

#[test]
fn a_controlled_end_waits_for_programs_and_an_immediate_one_does_not() {
    let site = Site::with_manager();
    let connect = || Monitor::open(site.manager(), DEFAULT_INITIATION_QUEUE).unwrap();
    let program = connect();
    let process = format!("(process {})", std::process::id());
    assert_shows(
        &site.ok("endmqm PLANT; dspmq"),
        &[&process, "STATUS(Quiescing)"],
    );
    site.refuses(49, "strmqm", &process);
    site.refuses(49, "dltmqm PLANT", &process);
    site.refuses(20, "runmqsc", "AMQ8156E");
    let mut waiting = site.start("endmqm -w PLANT >log");
    let log = || std::fs::read_to_string(site.path("log")).unwrap_or_default();
    wait_until(|| log().contains("Waiting"));
    site.ok("dspmq");
    assert!(!log().contains("ended"));
    drop(program);
    assert!(waiting.0.wait().unwrap().success());
    assert_shows(&log(), &["'PLANT' ended."]);

    site.ok("strmqm");
    let _program = connect();
    site.ok("endmqm -i PLANT");
    assert_eq!(site.manager().state().unwrap(), State::Stopped);
}
