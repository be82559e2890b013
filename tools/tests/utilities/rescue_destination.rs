//! Salvage, restore and backup when the disk that they write to fills or fails, at each call.

use std::fs;

use iqr::hub::Hub;

use crate::rescue::{SEGMENT, flip};
use crate::site::Site;

const CALLS: [&str; 8] = [
    "mkdir",
    "write",
    "pwrite64",
    "fallocate",
    "fdatasync",
    "fsync",
    "rename",
    "renameat2",
];
const ERRORS: [(&str, &str); 2] = [("ENOSPC", "No space left"), ("EIO", "Input/output error")];
const OLD: [&str; 1] = ["old"];
const SAVED: [&str; 3] = ["first", "second", "third"];

/// Small, since each piece of a segment that is written ahead is a call.
const CREATE: &str = "iqu /create /fsize=256; iqu /add=q /jrn;";
/// More than a segment, so that the new journal is written in the midst of copying too.
const FILL: &str = "for text in first second third; do qit /id=q $text$(printf %03000d 0); done;";

fn site() -> Site {
    let site = Site::in_memory();
    site.ok(&format!("{CREATE} {FILL}"));
    site
}

/// What the hub `NEW` holds, if there is one. It is then removed.
fn take_new_hub(site: &Site) -> Option<Vec<String>> {
    site.path("hubs/NEW").exists().then(|| {
        let hub = Hub::attach(&site.location(), "NEW").unwrap();
        let mut browser = hub.browser("Q").unwrap();
        let messages = std::iter::from_fn(|| browser.next_message().unwrap());
        let bodies = messages.map(|message| String::from_utf8(message.body).unwrap());
        let bodies = bodies.map(|body| body.replace('0', "")).collect();
        drop((browser, hub));
        Hub::destroy(&site.location(), "NEW").unwrap();
        bodies
    })
}

/// Runs `command` once for each of its calls, which fails. `judge` is told whether the command
/// claimed to have done its work.
fn fail_each_call(site: &Site, before: &str, command: &str, judge: impl Fn(bool, &str)) {
    let (source, mut failures) = (fs::read(site.path(SEGMENT)).unwrap(), 0);
    for call in CALLS {
        for (turn, (error, cause)) in (1..).zip(ERRORS.iter().cycle()) {
            let inject = format!("-e trace={call} -e inject={call}:error={error}:when={turn}");
            let script = format!("{before} strace -f --seccomp-bpf -o calls {inject} {command}");
            let output = site.shell(&script).output().unwrap();
            let complaint = String::from_utf8(output.stderr).unwrap();
            let is_done = matches!(output.status.code(), Some(0 | 7));
            let context = format!("{script}: {}: {complaint}", output.status);
            assert!(is_done || complaint.contains(cause), "{context}");
            judge(is_done, &context);
            assert!(fs::read(site.path(SEGMENT)).unwrap() == source, "{context}");
            failures += usize::from(!is_done);
            let calls = fs::read_to_string(site.path("calls")).unwrap();
            if !calls.contains("(INJECTED)") {
                assert!(is_done, "{context}");
                break;
            }
        }
    }
    assert!(failures >= 3, "{command} failed only {failures} times");
}

fn makes_a_whole_hub_or_none(site: &Site, command: &str, expected: &[&str]) {
    fail_each_call(site, "", command, |is_done, context| {
        match take_new_hub(site) {
            Some(bodies) => assert_eq!(bodies, expected, "{context}"),
            None => assert!(!is_done, "{context}"),
        }
    });
    assert_eq!(site.ok("ls -A hubs"), "PLANT\n");
}

#[test]
fn a_salvage_from_the_region_is_whole_or_not_at_all() {
    let site = site();
    flip(&site, SEGMENT, "second");
    makes_a_whole_hub_or_none(&site, "iqr salvage plant new", &SAVED);
}

#[test]
fn a_salvage_from_the_journal_is_whole_or_not_at_all() {
    let site = site();
    site.ok("rm regions/*");
    flip(&site, SEGMENT, "second");
    makes_a_whole_hub_or_none(&site, "iqr salvage plant new", &["first", "third"]);
}

#[test]
fn a_restore_leaves_the_old_hub_or_the_whole_new_one() {
    let site = site();
    site.ok(&format!(
        "export IQRHUB=new; {CREATE} qit /id=q old; iqr backup new old;
        dqit /id=q; {FILL} iqr backup new file"
    ));
    take_new_hub(&site);
    let command = "iqr restore --replace --yes file new";
    fail_each_call(
        &site,
        "iqr restore old new;",
        command,
        |is_done, context| {
            let bodies = take_new_hub(&site).unwrap();
            assert!(bodies == SAVED || (!is_done && bodies == OLD), "{context}");
        },
    );
}

#[test]
fn a_backup_leaves_the_old_file_or_the_whole_new_one() {
    let site = site();
    site.ok("iqr backup plant old; qit /id=q later");
    let command = "iqr backup plant file";
    fail_each_call(&site, "cp old file;", command, |is_done, context| {
        site.ok("iqr restore file new");
        let count = take_new_hub(&site).unwrap().len();
        assert!(count == 4 || (!is_done && count == 3), "{context}");
    });
    assert_eq!(site.ok("ls -A"), "bin\ncalls\nfile\nhubs\nold\nregions\n");
}
