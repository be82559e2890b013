//! Rights, certificates, and peers that are not routers.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use socket2::{Domain, SockRef, Socket, Type};

use crate::host::{Host, INCOMING, POLLED, numbers, route};
use crate::relay::Relay;
use crate::site::{Site, assert_shows, wait_until};
use crate::wire::*;

/// Gives the folder. `beta` is at that host's address.
fn certificates(office: &Site, beta: &Host) -> String {
    office.ok(&format!(
        "iqr certificates keys alpha beta,{}",
        beta.address.ip()
    ));
    office.path("keys").display().to_string()
}

#[test]
fn rights_go_by_certificate_or_by_address() {
    let (office, mut beta) = (Site::empty(), Host::new("beta", ""));
    let keys = certificates(&office, &beta);
    // A later run uses the same authority.
    office.ok("iqr certificates keys gamma.mill.example");
    beta.ok("iqu /add=local; iqu /add=unlisted");
    beta.configure(&format!(
        "Certificate={keys}/beta.pem\n{INCOMING}Peers=alpha\nQueueName=LOCAL\nPeers=127.0.0.0/8\n{POLLED}Peers=gamma.mill.example\n"
    ));
    beta.start_router();
    let alpha = Host::running(
        "alpha",
        "",
        &format!("Certificate={keys}/alpha.pem\n{}", route(&beta)),
    );
    alpha.write("Q", 0..3);
    beta.receives("Q", &numbers(0..3));

    let [as_alpha, as_gamma] = ["alpha", "gamma.mill.example"]
        .map(|name| format!("/node={beta} /certificate={keys}/{name}.pem"));
    office.refuses(
        6,
        &format!("qit {as_gamma} /id=q x"),
        "gamma.mill.example is not among the peers of Q",
    );
    beta.await_log("add the line Peers=gamma.mill.example after QueueName=Q");
    office.refuses(
        6,
        &format!("dqit {as_alpha} /id=q"),
        "alpha is not among the peers",
    );
    office.refuses(
        6,
        &format!("qit /node={beta} /id=q x"),
        "is not among the peers",
    );
    office.refuses(3, &format!("qit {as_alpha} /id=unlisted x"), "not listed");
    beta.await_log("add the line QueueName=UNLISTED under [INCOMING]");
    assert_eq!(
        office.ok(&format!("dqit {as_gamma} /id=q /symbol=x")),
        "x='0'\n"
    );
    office.ok(&format!(
        "IQR_CERTIFICATE={keys}/gamma.mill.example.pem qit /node={beta} /id=local x"
    ));
    assert_shows(
        &beta.ok("dqit /id=local"),
        &["Source node name: GAMMA Destination"],
    );
}

#[test]
fn both_ends_must_trust_each_other() {
    let (office, stranger, mut beta) = (Site::empty(), Site::empty(), Host::new("beta", ""));
    let [keys, other_keys] = [&office, &stranger].map(|site| certificates(site, &beta));
    beta.configure(INCOMING);
    beta.start_router();
    let qit = |node: &dyn std::fmt::Display, file: &str| {
        format!("qit /node={node} /certificate={file} /id=q x")
    };
    office.refuses(
        1,
        &qit(&beta, "keys/alpha.pem"),
        "the peer may have no Certificate line",
    );
    beta.await_log("add a Certificate line");

    beta.reload(&format!("Certificate={keys}/beta.pem\n{INCOMING}"));
    stranger.refuses(1, &qit(&beta, "keys/alpha.pem"), "from another authority");
    office.refuses(
        1,
        &qit(&Relay::to(beta.address), "keys/alpha.pem"),
        "not valid for name",
    );
    // It trusts us, but its own certificate is from elsewhere.
    let [own, ours] = [&other_keys, &keys]
        .map(|folder| fs::read_to_string(format!("{folder}/alpha.pem")).unwrap());
    let last = |pem: &str| pem.rfind("-----BEGIN").unwrap();
    fs::write(
        stranger.path("mixed.pem"),
        [&own[..last(&own)], &ours[last(&ours)..]].concat(),
    )
    .unwrap();
    stranger.refuses(1, &qit(&beta, "mixed.pem"), "refuses the TLS handshake");
    beta.await_log("TLS: invalid peer certificate");
    assert_eq!(beta.depth("Q"), 0);

    // A new authority ends the connections of the old one.
    let alpha = Host::running(
        "alpha",
        "",
        &format!("Certificate={keys}/alpha.pem\n{}", route(&beta)),
    );
    alpha.await_state(0, "up");
    beta.reload(&format!("Certificate={other_keys}/beta.pem\n{INCOMING}"));
    alpha.await_log("from another authority");
}

#[test]
fn certificates_are_private_and_never_overwritten() {
    let office = Site::empty();
    assert_shows(
        &office.ok("iqr certificates keys alpha,192.0.2.1"),
        &["keys/alpha.pem is for alpha, 192.0.2.1, until"],
    );
    assert_eq!(office.ok("stat -c %a keys keys/*"), "700\n600\n600\n");
    office.refuses(
        5,
        "iqr certificates keys beta alpha",
        "keys/alpha.pem exists",
    );
    for bad in ["../x", "192.0.2.1", "authority", "a,,b"] {
        office.run(2, &format!("iqr certificates keys {bad}"));
    }
    assert_eq!(office.ok("ls keys"), "alpha.pem\nauthority.pem\n");
    let file = "[GLOBAL]\\nCertificate=saved.pem\\n[INCOMING]\\nQueueName=Q\\n";
    office.ok(&format!("printf '{file}' >keys/r.ini; sed 's/^/ /; s/$/\\r/' keys/alpha.pem >keys/saved.pem; rtrdbs keys/r.ini"));
    office.refuses(
        1,
        "sed -i 1,/END/d keys/saved.pem; rtrdbs keys/r.ini",
        "holds no unencrypted private key",
    );
}

fn peak_megabytes(host: &Host) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", host.process_id())).unwrap();
    let line = status
        .lines()
        .find(|line| line.starts_with("VmHWM"))
        .unwrap();
    line.split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<u64>()
        .unwrap()
        / 1024
}

#[test]
fn frames_that_break_the_rules_are_refused_with_the_cause() {
    let beta = Host::running("beta", "", INCOMING);
    let mut flipped = batch(1, b"", b"body");
    *flipped.last_mut().unwrap() ^= 1;
    for (bytes, code, cause) in [
        (
            [&[0xff; 4][..], &[BATCH], &[0; 4]].concat(),
            6,
            "a frame has 4294967295 bytes",
        ),
        (frame(CONFIRM, &[0; 2000]), 6, "the limit is 1024"),
        (frame(FETCH, &[0; 8]), 2, "out of turn"),
        (frame(99, b""), 2, "does not speak"),
        (frame(BATCH, &[0; 30]), 2, "malformed"),
        (batch(0, b"", b""), 2, "malformed"),
        (batch(1, &[1, 200, 0], b""), 1, "fields are malformed"),
        (
            batch(1, &[&[6, 0, 1][..], &[0; 256]].concat(), b""),
            1,
            "message id has 256 bytes",
        ),
        (batch(1, b"", &[0; 9000]), 6, "9000"),
        (flipped, 2, "damaged on its way"),
    ] {
        let refusal = Peer::open(beta.address, WRITE, "").refusal(&bytes);
        assert!(
            refusal.0 == code && refusal.1.contains(cause),
            "{refusal:?}"
        );
    }
    for first in [
        request(0, WRITE, "Q", ""),
        request(1, 9, "Q", ""),
        request(1, WRITE, "Q\n", ""),
    ] {
        assert_eq!(Peer::connect(beta.address).refusal(&first).0, 2);
    }
    assert_eq!(beta.depth("Q"), 0);
}

#[test]
fn scans_floods_and_slow_frames_cost_little_and_disturb_nothing() {
    let beta = Host::running(
        "beta",
        "/lngmax=100000000",
        &format!("MaxConnections=80\n{INCOMING}"),
    );
    let relay = Relay::to(beta.address);
    let alpha = Host::running("alpha", "/lngmax=100000000", &route(&relay));
    alpha.await_state(0, "up");
    let before = peak_megabytes(&beta);

    let mut open = Vec::new();
    for round in 0..700 {
        let mut socket = TcpStream::connect(beta.address).unwrap();
        let _ = match round % 7 {
            0 => continue,
            1 => socket.write_all(b"\xff\xfd\x03help\r\n"),
            2 => socket.write_all(b"GET / HTTP/1.0\r\n\r\n"),
            3 => socket.write_all(&request(1, WRITE, "Q", "")[..round % 20]),
            // It announces the longest frame that the queue allows, and stalls.
            4 => {
                socket.write_all(&request(1, WRITE, "Q", "")).unwrap();
                socket.peek(&mut [0]).unwrap();
                socket.write_all(&[&[0, 0xe1, 0xf5, 5, BATCH, 0, 0, 0, 0][..], &[0; 9999]].concat())
            }
            _ => Ok(()),
        };
        open.push(socket);
        if round % 70 == 1 {
            let sent = round as u64 / 70;
            alpha.write("Q", sent..sent + 1);
        }
    }
    beta.receives("Q", &numbers(0..10));
    alpha.ok("head -c 3000000 /dev/zero | qit /id=q /datafile=-");
    beta.await_depth("Q", 11);
    beta.await_log("has half of the router's 80 connections");
    // The silent ones go by themselves, the oldest to make room and the last after ten seconds.
    assert_eq!(open.last().unwrap().read(&mut [0]).unwrap(), 0);
    assert_eq!(relay.connections(), 1);
    assert!(beta.status()["connections"].as_u64() > Some(10));
    assert!(peak_megabytes(&beta) < before + 40);
    assert!(beta.log().lines().count() < 20, "{}", beta.log());
}

#[test]
fn a_writer_that_outruns_a_full_queue_is_held_back() {
    let beta = Host::running("beta", "/cntmax=1", INCOMING);
    let (before, mut peer) = (peak_megabytes(&beta), Peer::open(beta.address, WRITE, ""));
    peer.0
        .set_write_timeout(Some(std::time::Duration::from_millis(500)))
        .unwrap();
    let sent =
        (1..50_000).take_while(|&number| peer.0.write_all(&batch(number, b"", &[0; 8000])).is_ok());
    assert!(sent.count() < 10_000);
    assert!(peak_megabytes(&beta) < before + 20);
    // Nothing is being read from it, and still its end is noticed.
    SockRef::from(&peer.0)
        .set_linger(Some(std::time::Duration::ZERO))
        .unwrap();
    drop(peer);
    wait_until(|| beta.status()["connections"] == 0);
}

#[test]
fn pollers_that_never_read_do_not_each_cost_a_copy() {
    let beta = Host::running("beta", "/lngmax=20000000", POLLED);
    beta.ok("head -c 20000000 /dev/zero | qit /id=q /datafile=-");
    let before = peak_megabytes(&beta);
    let _peers = [(); 15].map(|()| {
        let mut peer = Peer::open(beta.address, READ, "same");
        peer.0
            .write_all(&frame(FETCH, &[1, 0, 0, 0, 0, 0, 0, 0]))
            .unwrap();
        peer.0.peek(&mut [0]).unwrap();
        peer
    });
    assert!(peak_megabytes(&beta) < before + 130);
}

#[test]
fn one_noisy_peer_does_not_fill_the_log_or_silence_it() {
    let beta = Host::running("beta", "", INCOMING);
    for number in 0..150 {
        Peer::connect(beta.address).refusal(&request(1, WRITE, &format!("Q{number}"), ""));
        Peer::open(beta.address, WRITE, "again");
    }
    let other = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    other
        .bind(&std::net::SocketAddr::new(beta.address.ip(), 0).into())
        .unwrap();
    other.connect(&beta.address.into()).unwrap();
    Peer(other.into()).refusal(&request(1, WRITE, "WANTED", ""));
    beta.await_log("add the line QueueName=WANTED");
    assert!(beta.log().lines().count() < 70);
}

#[test]
fn a_certificate_that_peers_would_refuse_is_pointed_out_and_refused() {
    use rcgen::{CertificateParams, ExtendedKeyUsagePurpose::ClientAuth, Issuer, KeyPair};
    let mut beta = Host::new("beta", "");
    let (key, mut authority) = (KeyPair::generate().unwrap(), CertificateParams::default());
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let authority_pem = authority.self_signed(&key).unwrap().pem();
    let issuer = Issuer::new(authority, key);
    let make = |file: &str, names: &[&str], change: fn(&mut CertificateParams)| {
        let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
        let (key, mut host) = (
            KeyPair::generate().unwrap(),
            CertificateParams::new(names).unwrap(),
        );
        host.distinguished_name
            .push(rcgen::DnType::CommonName, file);
        change(&mut host);
        let pem =
            key.serialize_pem() + &host.signed_by(&key, &issuer).unwrap().pem() + &authority_pem;
        fs::write(beta.path(file), pem).unwrap();
    };
    make("good", &["beta", &beta.address.ip().to_string()], |_| {});
    make("nameless", &[], |_| {});
    make("wildcard", &["*.mill.example"], |_| {});
    make("client", &["alpha"], |it| {
        it.extended_key_usages = vec![ClientAuth]
    });
    make("expired", &["alpha"], |it| {
        it.not_after = rcgen::date_time_ymd(1999, 1, 1)
    });
    for (file, cause) in [
        ("nameless", "no DNS name"),
        ("wildcard", "wildcard"),
        ("client", "server auth"),
        ("expired", "expired"),
    ] {
        beta.configure(&format!("Certificate={file}\n{INCOMING}"));
        beta.refuses(1, "rtrdbs router.ini", cause);
    }
    beta.ok("iqr certificates keys brief --days 3");
    beta.configure(&format!("Certificate=keys/brief.pem\n{INCOMING}"));
    assert_shows(
        &beta.run(0, "rtrdbs router.ini").1,
        &["expires within 30 days"],
    );

    beta.configure(&format!("Certificate=good\n{INCOMING}"));
    beta.start_router();
    beta.refuses(
        6,
        &format!("qit /node={beta} /certificate=nameless /id=q x"),
        "names no host",
    );
    beta.ok(&format!("qit /node={beta} /certificate=client /id=q x"));
}
