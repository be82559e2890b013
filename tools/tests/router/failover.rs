//! Primary and backup nodes, and the messages in doubt between them.

use crate::host::{Host, INCOMING, numbers, route};
use crate::relay::{Harm, Relay};
use crate::site::{assert_shows, wait_until};

struct Plant {
    alpha: Host,
    primary: Host,
    backup: Host,
    to_primary: Relay,
}

impl Plant {
    fn new() -> Self {
        let [primary, backup] =
            ["primary", "backup"].map(|name| Host::running(name, "/jrn", INCOMING));
        let to_primary = Relay::to(primary.address);
        let alpha = Host::running(
            "alpha",
            "/jrn /cntmax=10",
            &route(format!("{to_primary},{backup}")),
        );
        alpha.write("Q", 0..5);
        alpha.await_depth("Q", 0);
        Self {
            alpha,
            primary,
            backup,
            to_primary,
        }
    }

    /// The primary gets 5 to 9 and not 10 to 14, and confirms neither.
    fn leave_in_doubt(&self) {
        self.to_primary.close(true);
        self.to_primary.harm(Harm::LostAnswers);
        self.alpha.write("Q", 5..10);
        self.primary.await_depth("Q", 10);
        self.to_primary.harm(Harm::BlackHole);
        self.alpha.write("Q", 10..15);
        wait_until(|| self.alpha.node(0, 0)["in_flight"] == 10);
    }

    /// The backup takes over, though the doubt had filled the queue.
    fn go_on_at_backup(&self) {
        self.alpha.await_depth("Q", 0);
        self.alpha.write("Q", 15..20);
        self.backup.receives("Q", &numbers(15..20));
        assert_eq!(self.alpha.node(0, 0)["in_doubt"], 10);
    }

    fn bring_primary_back(&self) {
        self.to_primary.close(false);
        self.alpha.await_state(0, "up");
        self.alpha.await_state(1, "standby");
        self.alpha.write("Q", 20..25);
        self.primary
            .receives("Q", &[numbers(0..15), numbers(20..25)].concat());
        assert_eq!(self.backup.texts("Q"), numbers(15..20));
        assert_eq!(self.alpha.node(0, 0)["in_doubt"], 0);
    }
}

#[test]
fn messages_in_doubt_wait_for_their_node_and_the_rest_go_to_the_backup() {
    let plant = Plant::new();
    plant.leave_in_doubt();
    plant.to_primary.harm(Harm::Reset);
    plant.go_on_at_backup();
    assert_shows(
        &plant.alpha.log(),
        &[
            "in doubt: 10 messages, kept on RTR_D_",
            "tcpiqr FILE /RELEASE=Q",
        ],
    );
    let (ip, port) = (plant.alpha.address.ip(), plant.alpha.address.port());
    assert_shows(
        &plant.alpha.ok(&format!("tcpiqrstat {ip} {port}")),
        &["down", "IN DOUBT: 10 messages", "(backup)", "up"],
    );
    plant.bring_primary_back();
    plant
        .alpha
        .await_log("no longer in doubt: 10 messages, of which the peer had 5");
}

#[test]
fn the_doubt_outlasts_a_crash_and_a_reboot_of_the_sender() {
    for reboots in [false, true] {
        let mut plant = Plant::new();
        plant.leave_in_doubt();
        plant.alpha.kill_router();
        if reboots {
            plant.alpha.reboot()
        } else {
            plant.alpha.start_router()
        }
        plant.go_on_at_backup();
        plant.alpha.reboot();
        plant.bring_primary_back();
    }
}

#[test]
fn the_operator_can_release_them_and_they_say_so() {
    let mut plant = Plant::new();
    plant
        .alpha
        .refuses(4, "tcpiqr router.ini /release=q", "no message in doubt");
    plant
        .alpha
        .refuses(3, "tcpiqr router.ini /release=other", "no route OTHER");
    plant.leave_in_doubt();
    plant.to_primary.harm(Harm::Reset);
    plant.go_on_at_backup();
    plant.alpha.refuses(
        2,
        "iqu /modify=q /reader; tcpiqr router.ini /release=q",
        "/NOREADER",
    );
    plant.alpha.ok("iqu /modify=q /noreader");
    assert_shows(
        &plant.alpha.ok("tcpiqr router.ini /release=q"),
        &["Route Q sends on 10 messages"],
    );
    plant
        .backup
        .receives("Q", &[numbers(15..20), numbers(5..15)].concat());
    let shown = plant.backup.ok("dqit /id=q /all");
    assert_eq!(
        shown
            .matches("released by the operator; it may be at")
            .count(),
        10
    );

    // What the primary has is still known to be ours.
    plant.alpha.await_depth("Q", 0);
    plant.alpha.reboot();
    plant.alpha.await_state(1, "up");
    plant.to_primary.close(false);
    plant.alpha.await_state(0, "up");
    plant.alpha.write("Q", 20..21);
    plant
        .primary
        .receives("Q", &[numbers(0..10), numbers(20..21)].concat());
}

#[test]
fn a_node_that_leaves_the_file_keeps_its_doubt() {
    let mut plant = Plant::new();
    plant.leave_in_doubt();
    plant.alpha.kill_router();
    plant.alpha.configure(&route(&plant.backup));
    plant.alpha.start_router();
    plant
        .alpha
        .await_log("the file no longer has this destination or node");
    plant.alpha.write("Q", 15..20);
    plant.backup.receives("Q", &numbers(15..20));
}

#[test]
fn a_primary_that_stops_cleanly_leaves_no_doubt_even_with_its_queue_full() {
    let mut plant = Plant::new();
    plant.primary.ok("iqu /modify=q /cntmax=7");
    plant.alpha.write("Q", 5..15);
    plant.alpha.await_state(0, "full");
    assert_eq!(plant.alpha.node(0, 1)["state"], "standby");
    plant.primary.stop_router();
    plant.backup.receives("Q", &numbers(7..15));
    assert_eq!(plant.alpha.count_in_log("in doubt"), 0);
}

#[test]
fn a_reset_is_no_reason_to_go_to_the_backup() {
    let plant = Plant::new();
    plant.leave_in_doubt();
    plant.to_primary.close(false);
    plant.to_primary.harm(Harm::Reset);
    plant.primary.receives("Q", &numbers(0..15));
    assert_eq!(plant.backup.count_in_log("connected"), 0);
}

#[test]
fn heartbeats_find_a_dead_link_and_keep_a_quiet_one() {
    let beta = Host::running("beta", "", INCOMING);
    let relay = Relay::to(beta.address);
    let alpha = Host::running("alpha", "", &format!("Heartbeat=0.4\n{}", route(&relay)));
    alpha.await_state(0, "up");
    std::thread::sleep(std::time::Duration::from_millis(1600));
    assert_eq!(relay.connections(), 1);
    relay.close(true);
    relay.harm(Harm::BlackHole);
    for host in [&alpha, &beta] {
        host.await_log("no heartbeat for 1.2 s");
    }
}

#[test]
fn a_sender_takes_over_from_its_stale_connection() {
    let beta = Host::running("beta", "/cntmax=2", INCOMING);
    let relay = Relay::to(beta.address);
    let alpha = Host::running("alpha", "", &format!("Heartbeat=3600\n{}", route(&relay)));
    // The stale one is left with messages that it has not found room for.
    alpha.write("Q", 0..6);
    alpha.await_state(0, "full");
    relay.harm(Harm::HalfOpenAtCallee);
    beta.await_log("a new connection takes over");
    beta.ok("iqu /modify=q /cntmax=100");
    alpha.write("Q", 6..8);
    alpha.await_depth("Q", 0);
    assert_eq!(beta.texts("Q"), numbers(0..8));
}

/// Later releases must find their way in what this one leaves in a hub.
#[test]
fn what_the_router_stores_is_what_the_format_says() {
    let plant = Plant::new();
    plant.leave_in_doubt();
    plant.to_primary.harm(Harm::Reset);
    plant.go_on_at_backup();
    plant.alpha.await_depth("Q", 0);
    let hub = plant.alpha.hub();
    let mark = |sequence: u64| {
        let position = [
            hub.queue_info("Q").unwrap().id,
            hub.epoch().unwrap(),
            sequence,
        ];
        position.map(u64::to_le_bytes).concat().repeat(2)
    };
    let (primary, backup) = (
        format!("{}/Q", plant.to_primary),
        format!("{}/Q", plant.backup),
    );
    let mut wanted = [
        (format!("rtr/calm Q Q {primary}"), Vec::new()),
        (format!("rtr/armed Q Q {backup}"), Vec::new()),
        (format!("rtr/busy Q Q {backup}"), Vec::new()),
        (
            format!("rtr/doubt Q {primary}"),
            [&mark(15)[..24], b"Q"].concat(),
        ),
        (format!("rtr/out Q {primary}"), mark(5)),
        (format!("rtr/out Q {backup}"), mark(20)),
        (format!("rtr/user Q Q {primary}"), Vec::new()),
        (format!("rtr/user Q Q {backup}"), Vec::new()),
    ]
    .map(|(key, value)| (key.into_bytes(), value));
    wanted.sort();
    assert_eq!(hub.entries(b"").unwrap(), wanted);
    let key = format!("rtr/in Q ALPHA PLANT/Q>{}", plant.backup).into_bytes();
    assert_eq!(plant.backup.hub().entries(b"").unwrap(), [(key, mark(20))]);

    let queue = format!(
        "RTR_D_{:08X}",
        crc32fast::hash(format!("Q {primary}").as_bytes())
    );
    let first = hub
        .browser(&queue)
        .unwrap()
        .next_message()
        .unwrap()
        .unwrap();
    assert_eq!(first.properties().origin, &mark(6)[..24]);
}

#[test]
fn released_messages_go_where_the_file_now_sends_their_destination() {
    let hosts =
        ["one", "two", "spare1", "spare2"].map(|name| Host::running(name, "/jrn", INCOMING));
    let [one, two, spare1, spare2] = &hosts;
    let relays @ [to_one, to_two] = &[one, two].map(|host| Relay::to(host.address));
    let first = route(format!("{to_one},{spare1}"));
    let alpha = Host::running(
        "alpha",
        "/jrn",
        &format!("{first}RemoteNode={to_two},{spare2}\n"),
    );
    wait_until(|| (0..2).all(|at| alpha.node(at, 0)["state"] == "up"));
    relays.iter().for_each(|relay| relay.harm(Harm::BlackHole));
    alpha.write("Q", 0..2);
    wait_until(|| (0..2).all(|at| alpha.node(at, 0)["in_flight"] == 2));
    for relay in relays {
        relay.close(true);
        relay.harm(Harm::Reset);
    }
    wait_until(|| (0..2).all(|at| alpha.node(at, 0)["in_doubt"] == 2));

    alpha.reload(&first);
    let release = "tcpiqr router.ini /release=q";
    alpha.refuses(2, release, "choose with /NODE");
    alpha.refuses(
        3,
        &format!("{release} /node={to_two}"),
        "no destination in place of",
    );
    alpha.ok(&format!("{release} /node={}", to_one.address.ip()));
    spare1.receives("Q", &numbers(0..2));
    assert_eq!(spare2.depth("Q"), 0);
}

#[test]
fn a_destination_keeps_its_backlog_when_its_nodes_change_places() {
    let other = Host::running("other", "", INCOMING);
    let (mut first, mut second) = (Host::new("first", ""), Host::new("second", ""));
    let file = |nodes: String| format!("{}RemoteNode={nodes}\n", route(&other));
    // Each has had a backlog of its own.
    let alpha = Host::running("alpha", "", &file(format!("{second}\nRemoteNode={first}")));
    alpha.await_state(0, "up");
    alpha.reload(&file(format!("{second},{first}")));
    alpha.write("Q", 0..2);
    other.receives("Q", &numbers(0..2));
    alpha.reload(&file(format!("{first},{second}")));
    alpha.write("Q", 2..3);
    other.receives("Q", &numbers(0..3));
    // The backlog stays with the primary when its old one becomes a destination again.
    alpha.reload(&file(format!("{second}\nRemoteNode={first}")));
    alpha.write("Q", 3..4);
    for (host, wanted) in [(&mut first, 0..4), (&mut second, 3..4)] {
        host.configure(INCOMING);
        host.start_router();
        host.receives("Q", &numbers(wanted));
    }
}

#[test]
fn a_restore_that_the_primary_has_found_stops_the_backup_for_good() {
    let mut plant = Plant::new();
    plant.alpha.stop_router();
    let attached = plant.alpha.hub();
    plant.alpha.write("Q", 5..7);
    plant.alpha.ok("iqr backup plant backup");
    plant.alpha.write("Q", 7..9);
    drop(attached);
    plant.alpha.start_router();
    plant.alpha.await_depth("Q", 0);
    plant.alpha.kill_router();
    plant.alpha.ok("iqr restore --replace --yes backup plant");
    plant.alpha.start_router();
    plant.alpha.await_state(0, "stopped");

    plant.primary.kill_router();
    plant.alpha.reboot();
    plant.alpha.await_state(0, "down");
    plant.alpha.await_state(1, "stopped");
    assert_eq!(plant.backup.depth("Q"), 0);
    // Only the primary can tell which of the restored messages have arrived.
    plant.alpha.ok("tcpiqr router.ini /resume=q");
    plant.alpha.write("Q", 9..10);
    let tries = plant.backup.count_in_log("connected");
    wait_until(|| {
        plant.backup.count_in_log("connected") > tries + 1
            || plant.backup.log().contains("no more of")
    });
    plant.primary.start_router();
    plant.primary.receives("Q", &numbers(0..10));
    assert_eq!(plant.backup.depth("Q"), 0);
}

#[test]
fn resuming_passes_over_restored_messages_behind_those_in_doubt() {
    let mut plant = Plant::new();
    plant.leave_in_doubt();
    plant.to_primary.harm(Harm::Reset);
    plant.go_on_at_backup();
    plant.alpha.await_depth("Q", 0);
    plant.backup.stop_router();
    plant.alpha.await_state(1, "down");
    plant.alpha.write("Q", 20..22);
    plant.alpha.ok("iqr backup plant backup");
    plant.alpha.write("Q", 22..24);
    plant.to_primary.close(false);
    plant.alpha.await_depth("Q", 0);
    plant.alpha.kill_router();
    plant.alpha.ok("iqr restore --replace --yes backup plant");
    plant.alpha.start_router();
    plant.alpha.await_state(0, "stopped");
    plant.alpha.ok("tcpiqr router.ini /resume=q");
    plant.alpha.await_depth("Q", 0);
    assert_eq!(
        plant.primary.texts("Q"),
        [numbers(0..15), numbers(20..24)].concat()
    );
}
