//! Hubs that are made anew, restored or rebooted, at either end.

use std::time::Duration;

use iqr::hub::{Hub, HubConfig};

use crate::host::{Host, INCOMING, numbers, route};
use crate::site::{Site, assert_shows, wait_until};

const MAKE_ANEW: &str = "iqu /remove; rm -r hubs/PLANT; iqu /create; iqu /add=q /jrn";
const RESTORE: &str = "iqr restore --replace --yes backup plant";

/// Messages 0 to 2 cross, both hubs are backed up, and 3 to 5 cross.
fn with_history(senders_queue: &str) -> (Host, Host) {
    let beta = Host::running("beta", "/jrn", INCOMING);
    let alpha = Host::running("alpha", senders_queue, &route(&beta));
    for range in [0..3, 3..6] {
        for host in [&alpha, &beta] {
            host.ok("iqr backup plant backup");
        }
        alpha.write("Q", range);
        alpha.await_depth("Q", 0);
    }
    (alpha, beta)
}

fn change_hub(host: &mut Host, script: &str) {
    host.kill_router();
    host.ok(script);
    host.start_router();
}

/// Nothing crosses until the operator says so.
fn stops_and_resumes(alpha: &mut Host, beta: &Host, cause: &str) {
    let before = beta.texts("Q");
    alpha.write("Q", 6..9);
    alpha.await_state(0, "stopped");
    assert_shows(&alpha.log(), &[cause, "tcpiqr FILE /RESUME=Q"]);
    assert_shows(&alpha.ok("lstrtr router.ini"), &["Q 127.", "SP"]);
    alpha.reboot();
    alpha.await_state(0, "stopped");
    assert_eq!(beta.texts("Q"), before);

    assert_shows(
        &alpha.ok("tcpiqr router.ini /resume=q"),
        &["Route Q goes on to"],
    );
    beta.receives("Q", &[before, numbers(6..9)].concat());
    alpha.await_depth("Q", 0);
    alpha.refuses(4, "tcpiqr router.ini /resume=q", "is not stopped");
}

#[test]
fn a_receiver_that_has_lost_its_past_stops_the_route() {
    for script in [MAKE_ANEW, RESTORE] {
        let (mut alpha, mut beta) = with_history("/jrn");
        change_hub(&mut beta, script);
        stops_and_resumes(
            &mut alpha,
            &beta,
            "the peer's hub was restored or made anew",
        );
    }
}

#[test]
fn a_sender_that_has_lost_its_past_stops_the_route() {
    for script in [MAKE_ANEW, RESTORE] {
        let (mut alpha, beta) = with_history("/jrn");
        change_hub(&mut alpha, script);
        stops_and_resumes(&mut alpha, &beta, "this hub was restored or made anew");
    }
}

#[test]
fn resuming_passes_over_restored_messages_that_the_peer_has_had() {
    let beta = Host::running("beta", "/jrn", INCOMING);
    let mut alpha = Host::new("alpha", "/jrn");
    let attached = alpha.hub();
    alpha.write("Q", 0..3);
    alpha.ok("iqr backup plant backup");
    alpha.write("Q", 3..6);
    drop(attached);
    alpha.configure(&route(&beta));
    alpha.start_router();
    alpha.await_depth("Q", 0);
    change_hub(&mut alpha, RESTORE);
    assert_eq!(alpha.texts("Q"), numbers(0..3));
    stops_and_resumes(&mut alpha, &beta, "this hub was restored");
}

#[test]
fn a_journal_that_has_lost_messages_from_memory_stops_the_route_too() {
    let (alpha, mut beta) = with_history("");
    change_hub(&mut beta, RESTORE);
    alpha.await_state(0, "stopped");
}

#[test]
fn queues_in_memory_start_afresh_after_a_reboot_and_say_so() {
    let mut beta = Host::running("beta", "", INCOMING);
    let mut alpha = Host::running("alpha", "", &route(&beta));
    alpha.write("Q", 0..5);
    alpha.await_depth("Q", 0);
    // These get the sequence numbers that the first ones had.
    alpha.reboot();
    alpha.write("Q", 5..8);
    beta.receives("Q", &numbers(0..8));
    alpha.await_log("this hub has lost its memory, so the route starts afresh");

    alpha.await_depth("Q", 0);
    beta.reboot();
    alpha.write("Q", 8..10);
    beta.receives("Q", &numbers(8..10));
    alpha.await_log("the peer's hub has lost its memory, so the route starts afresh");
}

#[test]
fn a_primary_that_was_made_anew_leaves_the_messages_to_its_backup() {
    let [mut primary, backup] =
        ["primary", "backup"].map(|name| Host::running(name, "/jrn", INCOMING));
    let alpha = Host::running("alpha", "/jrn", &route(format!("{primary},{backup}")));
    alpha.write("Q", 0..3);
    alpha.await_depth("Q", 0);
    change_hub(&mut primary, MAKE_ANEW);
    alpha.await_log("stopped: the peer's hub");
    alpha.write("Q", 3..6);
    backup.receives("Q", &numbers(3..6));
    assert_eq!(primary.depth("Q"), 0);
}

/// Or a power cut could take back a message that the other end counts on.
#[test]
fn both_ends_sync_whatever_their_loss_window() {
    let [mut alpha, mut beta] = ["alpha", "beta"].map(|name| Host::on(Site::empty(), name));
    alpha.configure(&route(&beta));
    beta.configure(INCOMING);
    let config = HubConfig {
        loss_window: Duration::from_secs(3600),
        ..HubConfig::default()
    };
    for host in [&mut beta, &mut alpha] {
        Hub::create(&host.location(), "PLANT", &config).unwrap();
        host.ok("iqu /add=q /jrn");
        host.start_router_under("strace -D -f -e trace=fdatasync -o syncs");
    }
    alpha.await_state(0, "up");
    let syncs = |host: &Host| {
        std::fs::read_to_string(host.path("syncs"))
            .unwrap()
            .matches("fdatasync(")
            .count()
    };
    // A writer that detached would sync for itself.
    let (hub, before) = (alpha.hub(), [syncs(&alpha), syncs(&beta)]);
    let writer = hub.writer("Q").unwrap();
    for count in 1..=10 {
        writer.write(&iqr::hub::Outgoing::new(b"coil")).unwrap();
        // The sender syncs before it sends, and after it acknowledges.
        wait_until(|| syncs(&alpha) >= before[0] + 2 * count && syncs(&beta) >= before[1] + count);
    }
}
