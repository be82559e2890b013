//! `iqr doctor`. Some of these need root, or the right to make a user namespace.

use iqr::hub::Select;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::mishaps::{holder, stall};
use crate::site::{Site, assert_shows, wait_until};

/// The checks that found something. The machine's own disk may be short, or in memory.
fn findings(report: &Value) -> Vec<String> {
    let each = report["findings"].as_array().unwrap().iter();
    let checks = each.map(|it| it["check"].as_str().unwrap().to_owned());
    checks
        .filter(|it| !["file-system", "disk-space", "memory-space"].contains(&&**it))
        .collect()
}

fn examine(site: &Site, options: &str) -> Vec<String> {
    findings(&site.json(&format!("iqr doctor --json {options} || test $? = 9")))
}

#[test]
fn a_sound_hub_has_nothing_to_report_and_is_left_alone() {
    let site = Site::with_queue("/jrn");
    site.ok("iqr send q fresh; iqr add ring --volatile --max-messages 1; iqr send ring a");
    assert!(examine(&site, "").is_empty());
    assert_shows(
        &site.ok("iqr doctor"),
        &["Checked 1 hub", "2 queues", "0 problems"],
    );
    assert_shows(
        &site.ok("iqu /remove; iqr doctor"),
        &["Hub PLANT is not installed"],
    );
    assert_eq!(site.json("iqr hubs --json")[0]["state"], "not installed");
    assert_shows(
        &site.run(9, "IQRHUB=none iqr doctor").0,
        &["the default hub, NONE, is not in"],
    );
    assert_eq!(examine(&site, "--hub none"), ["unreadable"]);
}

#[test]
fn each_trouble_with_a_reader_is_told_apart() {
    let site = Site::with_queue("");
    site.ok("iqr send q first");
    let overdue = || examine(&site, "--overdue 0");
    assert_eq!(overdue(), ["no-reader"]);
    let mut idle = site.hub().reader("Q").unwrap();
    assert_eq!(overdue(), ["reader-idle"]);
    site.ok("iqr send q second; sleep 3");
    idle.read(&Select::FIRST).unwrap();
    idle.acknowledge(1).unwrap();
    assert_eq!(examine(&site, "--overdue 2.9s"), ["reader-behind"]);
    drop(idle);

    let reader = holder(&site);
    assert_eq!(overdue(), ["reader-stuck"]);
    kill(Pid::from_raw(reader.0.id() as i32), Signal::SIGSTOP).unwrap();
    wait_until(|| examine(&site, "").contains(&"reader-stopped".into()));
    drop(reader);

    site.ok("for try in 2 3; do dqit /id=q /noack /count=1; done");
    let (report, _) = site.run(9, "iqr doctor");
    assert_shows(&report, &["problem: PLANT/Q: message 2 was read 3 times"]);
    site.ok(report.split('`').nth(1).unwrap());
    assert_eq!(overdue(), ["dead-letters"]);
}

#[test]
fn a_stopped_holder_of_a_lock_is_named() {
    let site = Site::with_queue("");
    site.ok("iqr send q a");
    let stalled = stall(&site);
    let (report, id) = (site.run(9, "iqr doctor").0, stalled.0.id());
    assert_shows(
        &report,
        &[
            &format!("({id}) is stopped, and holds the readers' lock of queue Q"),
            "kill -CONT",
        ],
    );
    let unseen = "unshare --map-root-user --pid --fork --mount-proc iqr doctor";
    assert_shows(
        &site.run(9, unseen).0,
        &["has held the readers' lock of queue Q for two seconds"],
    );
    drop(stalled);
    assert!(examine(&site, "").is_empty());
}

#[test]
fn limits_and_missing_queues_are_found() {
    let site = Site::empty();
    site.ok(
        "iqr create --max-disk 1M --max-memory 1M; iqr add q --max-messages 10 --max-deliveries 2
             iqr add gone; iqr add both --replicate-to gone; iqr delete -y gone
             iqr modify dead_letters --max-length 10; seq 9 | iqr send q",
    );
    assert_eq!(
        examine(&site, ""),
        ["target-missing", "queue-nearly-full", "dead-letters-unfit"]
    );
    site.ok("iqr send q last; iqr add disk --journaled; iqr add memory
             for queue in disk memory; do yes $(printf %01000d 0) | iqr send $queue || test $? = 5; done");
    assert_eq!(
        examine(&site, "")[..4],
        [
            "container-limit",
            "region-limit",
            "target-missing",
            "queue-full"
        ]
    );
}

#[test]
fn the_machine_is_examined_too() {
    let site = Site::empty();
    let script = "mount -t tmpfs -o size=8m none hubs; mount -t tmpfs -o size=4m none regions
        iqr create; iqr add q; fallocate -l 7500k hubs/x || true; cat /dev/zero >regions/x || true
        cat /dev/zero >hubs/y || true; ulimit -v 4000000; iqr doctor";
    let (report, _) = site.run(
        9,
        &format!("unshare --map-root-user --mount sh -ec '{script}'"),
    );
    assert_shows(
        &report,
        &[
            "hubs has 0 B free of 8.0 MiB",
            "regions has 0 B free",
            "ulimit -v",
            "is in memory",
        ],
    );
}

#[test]
fn permissions_are_examined_for_the_owner_and_for_this_user() {
    let site = Site::empty();
    site.ok("chmod 755 .; iqr create --group $(id -g); iqr add q");
    assert!(examine(&site, "").is_empty());
    site.ok("chmod 700 .; chmod g-w hubs/PLANT/manifest; chmod o+r regions/*");
    assert_eq!(
        examine(&site, ""),
        ["file-owner", "open-to-all", "folder-closed"]
    );
    let (report, _) = site.run(9, "iqr doctor");
    for advice in report.split('`').skip(1).step_by(2) {
        site.ok(advice);
    }
    assert!(examine(&site, "").is_empty());

    let read_only =
        "unshare --map-root-user --mount sh -ec 'mount --bind -o ro hubs hubs; iqr doctor'";
    assert_shows(
        &site.run(9, read_only).0,
        &["this user cannot write", "read-only"],
    );
    let unprivileged = "chmod 0 hubs/PLANT; unshare --map-user=1 iqr doctor";
    assert_shows(
        &site.run(9, unprivileged).0,
        &["Permission denied", "must run as user"],
    );
    site.ok("chmod 700 hubs/PLANT");
}

#[test]
fn a_region_that_systemd_would_delete_is_pointed_out() {
    let site = Site::in_memory();
    site.ok("iqr create; iqr add q");
    let under_systemd = |setting: &str| {
        let script = format!(
            "mount -t tmpfs none /run; mkdir -p /run/systemd/system /run/systemd/logind.conf.d
             echo RemoveIPC={setting} >/run/systemd/logind.conf.d/zz.conf; unshare --map-user=4711 iqr doctor --json"
        );
        findings(&site.json(&format!(
            "unshare --map-root-user --mount sh -ec '{script}' || test $? = 9"
        )))
    };
    assert_eq!(under_systemd("yes"), ["remove-ipc"]);
    assert!(under_systemd("no").is_empty());
}

#[test]
fn a_hub_that_no_program_can_use_is_not_called_healthy() {
    let site = Site::with_queue("/jrn");
    site.ok("iqr send q first second; iqu /remove; sed -i s/first/FIRST/ hubs/PLANT/log-00000001");
    assert_eq!(examine(&site, ""), ["damaged"]);
    let site = Site::with_queue("/jrn");
    site.ok("rm hubs/PLANT/log-00000001");
    assert_shows(
        &site.run(9, "iqr doctor").0,
        &["log-00000001", "the file is missing"],
    );
}

#[test]
fn less_usual_queues_are_judged_rightly() {
    let site = Site::with_queue("/bytmax=100");
    site.ok("iqr send q $(printf '%042d %042d' 1 2)");
    assert_eq!(examine(&site, ""), ["queue-full"]);
    site.ok(
        "iqr modify q --max-bytes 0; iqr add r --max-deliveries 1 --dead-letters q; iqr send r x",
    );
    assert_eq!(examine(&site, "--overdue 0"), ["no-reader", "no-reader"]);
    site.ok("iqr delete -y q; dqit /id=r /noack; dqit /id=r /noack");
    assert_eq!(examine(&site, ""), ["redelivered", "dead-letters-unfit"]);
}
