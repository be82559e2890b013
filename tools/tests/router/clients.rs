//! `qit` and `dqit` with `/NODE`, and the protocol as another program would speak it.

use std::io::Read;

use crate::host::{Host, INCOMING, POLLED, numbers};
use crate::site::{Site, assert_shows, wait_until};
use crate::wire::*;

#[test]
fn qit_writes_to_an_incoming_queue() {
    let (beta, client) = (
        Host::running("beta", "/jrn /cntmax=2 /lngmax=20", INCOMING),
        Site::empty(),
    );
    let qit = format!("qit /node={beta} /id=q");
    client.ok(&format!(
        "{qit} hello; printf 'a\\0b' | {qit} /time /datafile=-"
    ));
    client.refuses(5, &format!("{qit} third"), "-MQDFULL, ");
    client.refuses(
        1,
        &format!("{qit} much-too-long-for-the-queue"),
        "the limit is 20",
    );
    client.refuses(
        3,
        &format!("qit /node={beta} /id=other x"),
        "OTHER is not listed as incoming",
    );
    client.refuses(
        3,
        &format!("dqit /node={beta} /id=q"),
        "Q is not listed as polled",
    );
    client.refuses(2, &format!("{qit} /hub=plant x"), "cannot be used with");
    let shown = beta.ok("dqit /id=q /time");
    assert_shows(
        &shown,
        &[
            "Destination node name: BETA",
            "hello",
            "Time since then: 0 days",
            "a\\x00b",
        ],
    );
    assert!(!shown.contains("Source node name:\n"));
}

#[test]
fn dqit_reads_and_acknowledges_a_polled_queue() {
    let (beta, client) = (Host::running("beta", "/jrn", POLLED), Site::empty());
    let dqit = format!("dqit /node={beta} /id=q");
    beta.write("Q", 0..4);
    assert_eq!(
        client
            .ok(&format!("{dqit} /noack"))
            .matches("Header follows")
            .count(),
        4
    );
    assert_eq!(client.ok(&format!("{dqit} /symbol=x")), "x='0'\n");
    client.refuses(1, &format!("{dqit} >/dev/full"), "message 2 stays on Q");
    assert_shows(
        &client.ok(&dqit),
        &["Sequence number: 2", "Sequence number: 4", "NOMESS"],
    );
    client.run(4, &dqit);
    client.refuses(
        3,
        &format!("qit /node={beta} /id=q x"),
        "not listed as incoming",
    );

    let mut waiting = client.start(&format!("{dqit} /wait /symbol=x"));
    wait_until(|| {
        beta.status()["connections"] == 1 && beta.status()["polled"][0]["peers"][0]["state"] == "up"
    });
    client.refuses(5, &dqit, "reader");
    beta.write("Q", 9..10);
    let mut printed = String::new();
    waiting
        .0
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut printed)
        .unwrap();
    assert_eq!((&*printed, beta.depth("Q")), ("x='9'\n", 0));
}

#[test]
fn nobody_answering_is_an_error_that_names_the_node() {
    let gone = Host::new("gone", "");
    gone.refuses(
        1,
        &format!("qit /node={gone} /id=q x"),
        &format!("{gone}: cannot connect"),
    );
}

#[test]
fn a_writer_learns_how_far_its_stream_has_got() {
    let beta = Host::running("beta", "/jrn", INCOMING);
    let mut first = Peer::open(beta.address, WRITE, "feed");
    assert_eq!(
        first.ask(&batch(41, &[3, 2, 0, 7, 0], b"0")),
        (CONFIRM, vec![1, 0, 0, 0])
    );

    // A later version, with a field of its own, is answered in ours.
    let mut second = Peer::connect(beta.address);
    let mut later = request(9, WRITE, "q", "feed")[13..].to_vec();
    later.extend(b"more");
    let (kind, opened) = second.ask(&[&b"IQRP"[..], &frame(1, &later)].concat());
    assert_eq!(
        (kind, &opened[..7], opened[23], &opened[55..]),
        (OPENED, &[1, 0, 1, 0, 32, 0, 0][..], 41, &b"\x04\0BETA"[..])
    );
    assert_eq!(
        first.refusal(&[]),
        (8, "a new connection takes over, from 127.0.0.1".into())
    );
    assert_eq!(beta.texts("Q"), numbers(0..1));
    assert_shows(&beta.ok("dqit /id=q"), &["VAX", "BETA", "Message type: 7"]);
}

#[test]
fn a_poller_takes_many_at_once_and_what_it_leaves_comes_again() {
    let beta = Host::running("beta", "", POLLED);
    beta.write("Q", 0..5);
    let fetch = frame(FETCH, &[3, 0, 0, 0, 0, 0, 0, 0]);
    let mut first = Peer::open(beta.address, READ, "poll");
    let (kind, payload) = first.ask(&fetch);
    assert_eq!((kind, payload.len(), payload[32]), (BATCH, 16 + 3 * 25, 0));
    assert_eq!(
        first.ask(&frame(CONFIRM, &[2, 0, 0, 0])),
        (CONFIRM, vec![2, 0, 0, 0])
    );

    let mut second = Peer::open(beta.address, READ, "poll");
    let (_, payload) = second.ask(&fetch);
    assert_eq!((payload[16], payload[32], payload[40]), (3, 4, b'2'));
    assert_eq!(second.refusal(&frame(CONFIRM, &[4, 0, 0, 0])).0, 2);
    assert_eq!(beta.texts("Q"), numbers(2..5));
}

#[test]
fn the_operator_can_forget_a_senders_streams() {
    let beta = Host::running("beta", "", INCOMING);
    for stream in ["one", "two"] {
        assert_eq!(
            Peer::open(beta.address, WRITE, stream)
                .ask(&batch(5, b"", b""))
                .0,
            CONFIRM
        );
    }
    beta.refuses(4, "tcpiqr router.ini /forget=other", "the senders are: VAX");
    assert_eq!(
        beta.ok("tcpiqr router.ini /forget=vax"),
        "Hub PLANT has forgotten 2 streams of VAX\n"
    );
    let (_, opened) = Peer::connect(beta.address).ask(&request(1, WRITE, "Q", "one"));
    assert_eq!(opened[7..55], [0; 48]);
}
