//! SIGHUP and SIGTERM.

use std::net::TcpStream;

use crate::host::{Host, INCOMING, POLLED, listener, numbers, route};
use crate::relay::Relay;
use crate::wire::{Peer, READ};

#[test]
fn a_reload_changes_only_what_the_file_has_changed() {
    let beta = Host::running("beta", "", INCOMING);
    let relay = Relay::to(beta.address);
    let alpha = Host::running("alpha", "", &route(&relay));
    alpha.await_state(0, "up");
    for host in [&alpha, &beta] {
        host.ok("iqu /add=more");
    }
    let more = route(&beta).replace("=Q", "=MORE");
    beta.reload(&format!("{INCOMING}QueueName=MORE\n"));
    alpha.reload(&(route(&relay) + &more));
    alpha.write("MORE", 0..3);
    beta.receives("MORE", &numbers(0..3));

    alpha.reload("[OUTGOING]\nQueueName=Q\nRemoteNod=x\n");
    alpha.await_log("not reloaded, so the old settings hold");
    alpha.await_log("router.ini:7: refused: [OUTGOING] has no parameter 'RemoteNod'");
    alpha.write("Q", 0..3);
    beta.receives("Q", &numbers(0..3));
    assert_eq!(relay.connections(), 1);

    // A right that is taken away ends the connection that has it.
    beta.reload(INCOMING);
    alpha.await_log("MORE is not listed as incoming");
    alpha.reload(&more);
    alpha.write("Q", 3..4);
    assert_eq!(alpha.ok("dqit /id=q /symbol=x"), "x='3'\n");
}

#[test]
fn a_reload_moves_to_another_port_unless_that_is_taken() {
    let mut beta = Host::running("beta", "", INCOMING);
    let (old, taken) = (beta.address, listener());
    beta.address = taken.local_addr().unwrap();
    beta.reload(INCOMING);
    beta.await_log("Address already in use");
    beta.ok(&format!("qit /node={old} /id=q 0"));
    beta.refuses(1, "tcpiqr router.ini", "cannot listen on port");

    beta.address = listener().local_addr().unwrap();
    beta.reload(INCOMING);
    beta.ok(&format!("qit /node={beta} /id=q 1"));
    assert!(TcpStream::connect(old).is_err());
}

#[test]
fn a_reload_tries_again_without_waiting_for_the_timer() {
    let mut beta = Host::new("beta", "");
    beta.configure(INCOMING);
    let file = route(&beta).replace("30ms", "60");
    let alpha = Host::running("alpha", "", &file);
    alpha.await_log("retry=3600s");
    beta.start_router();
    alpha.reload(&file);
    alpha.await_state(0, "up");
}

#[test]
fn a_router_that_is_stopped_under_load_leaves_nothing_unconfirmed() {
    for stops_receiver in [false, true] {
        let mut beta = Host::running("beta", "/jrn", INCOMING);
        let mut alpha = Host::new("alpha", "/jrn");
        alpha.write("Q", 0..100_000);
        alpha.configure(&route(&beta));
        alpha.start_router();
        crate::site::wait_until(|| beta.depth("Q") > 0);
        if stops_receiver {
            beta.stop_router();
            alpha.await_log("refused: the router is stopping");
        }
        alpha.stop_router();
        assert!(alpha.log().ends_with("cause=\"stopped\"\n"));
        assert!([beta.texts("Q"), alpha.texts("Q")].concat() == numbers(0..100_000));
    }
}

#[test]
fn a_queue_changes_between_polled_and_routed_without_waiting_for_the_timer() {
    let (beta, gone) = (Host::running("beta", "", INCOMING), Host::new("gone", ""));
    let alpha = Host::running("alpha", "", POLLED);
    for number in 0..8 {
        let _poller = Peer::open(alpha.address, READ, "poll");
        let file = route(&beta).replace("30ms", "60");
        alpha.reload(&file);
        alpha.await_state(0, "up");
        alpha.reload(&format!("{file}RemoteNode={gone}\n"));
        alpha.write("Q", number..number + 1);
        beta.receives("Q", &numbers(0..number + 1));
        alpha.reload(POLLED);
    }
    alpha.await_log("keeps 8 messages for it");
}
