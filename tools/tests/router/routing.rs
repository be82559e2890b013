//! What a route does with sound links.

use std::time::Duration;

use iqr::hub::{Outgoing, Properties, Select, Timestamp};

use crate::host::{Host, INCOMING, numbers, route};
use crate::site::{Site, assert_shows, wait_until};

#[test]
fn every_field_arrives_and_the_nodes_are_set() {
    let gamma = Host::running("gamma", "", INCOMING);
    let beta = Host::running("beta", "", &format!("{INCOMING}{}", route(&gamma)));
    let alpha = Host::new("alpha", "");
    let properties = Properties {
        message_type: 77,
        expires: Some(Timestamp(Timestamp::now().0 + 3_600_000_000_000)),
        message_id: b"id",
        correlation_id: b"correlation",
        reply_to: b"ANSWERS",
        tag: 9,
        tagged: &[5; 4096],
        reason: b"why",
        ..Properties::default()
    };
    let message = Outgoing {
        priority: 42,
        durable: Some(true),
        pinned: true,
        properties,
        ..Outgoing::new(b"\0coil\xff")
    };
    let writer = alpha.hub().writer("Q").unwrap();
    writer.write(&message).unwrap();
    writer.write(&Outgoing::new(b"")).unwrap();
    let written = alpha
        .hub()
        .browser("Q")
        .unwrap()
        .next_message()
        .unwrap()
        .unwrap()
        .header
        .written;
    let mut alpha = alpha;
    alpha.configure(&route(&beta));
    alpha.start_router();

    gamma.await_depth("Q", 2);
    let mut reader = gamma.hub().reader("Q").unwrap();
    let [first, second] = [(); 2].map(|()| reader.read(&Select::FIRST).unwrap().unwrap());
    let wanted = Properties {
        source_node: b"ALPHA",
        destination_node: b"GAMMA",
        first_written: Some(written),
        ..properties
    };
    assert_eq!(first.properties(), wanted);
    let header = first.header;
    assert_eq!(
        (&*first.body, header.priority, header.durable, header.pinned),
        (message.body, 42, true, true)
    );
    assert_eq!(
        (
            second.body.len(),
            second.header.durable,
            second.header.pinned
        ),
        (0, false, false)
    );
    alpha.await_depth("Q", 0);
}

#[test]
fn the_manuals_parameters_work_together() {
    let mut prime = Host::new("prime", "");
    prime.ok("iqu /add=prime_que3 /jrn");
    prime.configure("[INCOMING]\nQueueName=PRIME_QUE3 ! Incoming queue name\n");
    prime.start_router();
    let (ip, port) = (prime.address.ip(), prime.address.port());
    let mut alpha = Host::on(Site::empty(), "alpha");
    alpha.ok(
        "iqu /create test_hub; iqu /add=remote_que3 test_hub; qit /hub=test_hub /id=remote_que3 0",
    );
    alpha.configure(&format!(
        "HUB=TEST_HUB\nBufferSize=8192\n[OUTGOING]\nQueueName=REMOTE_QUE3\nRemoteNode={ip} ,{ip}\n\
         RemotePort={port}\nRemoteQName=PRIME_QUE3\nRetryTimer=1\nMinCon=1\n"
    ));
    alpha.start_router();
    prime.receives("PRIME_QUE3", &numbers(0..1));
    // Only a link that has carried a confirmation is tried again at once.
    wait_until(|| alpha.node(0, 0)["messages"] == 1);

    prime.kill_router();
    alpha.await_log("retry=60s cause=\"cannot connect: Connection refused");
    assert_shows(
        &alpha.log(),
        &[&format!(
            "route=REMOTE_QUE3 peer={prime}/PRIME_QUE3 retry=60s"
        )],
    );
}

#[test]
fn long_messages_cross_between_short_ones() {
    let beta = Host::running("beta", "/lngmax=30000000", INCOMING);
    let alpha = Host::running("alpha", "/jrn /lngmax=30000000", &route(&beta));
    let bodies = [10, 262_104, 262_105, 30_000_000, 10].map(|bytes| vec![bytes as u8; bytes]);
    let writer = alpha.hub().writer("Q").unwrap();
    for body in &bodies {
        writer.write(&Outgoing::new(body)).unwrap();
    }
    beta.await_depth("Q", 5);
    assert!(beta.bodies("Q") == bodies);
}

#[test]
fn a_full_or_missing_queue_holds_up_its_own_route_alone() {
    let listed = "[INCOMING]\nQueueName=Q\nQueueName=MISSING\nQueueName=FREE\n";
    let beta = Host::running("beta", "/cntmax=3", listed);
    beta.ok("iqu /add=free");
    let routes =
        ["Q", "MISSING", "FREE"].map(|name| route(&beta).replace("=Q", &format!("={name}")));
    let alpha = Host::running("alpha", "", &routes.concat());
    // The router started before two of its queues were there.
    alpha.ok("iqu /add=missing; iqu /add=free");
    for queue in ["Q", "MISSING", "FREE"] {
        alpha.write(queue, 0..50);
    }
    beta.receives("FREE", &numbers(0..50));
    alpha.await_state(0, "full");
    alpha.await_log("refused: the hub has no queue named MISSING");
    assert_eq!(
        [beta.depth("Q"), alpha.depth("Q"), alpha.depth("MISSING")],
        [3, 47, 50]
    );

    beta.ok("iqu /add=missing");
    beta.receives("MISSING", &numbers(0..50));
    let taken = beta.ok("dqit /id=q /wait /count=50");
    let bodies = taken.lines().filter(|line| line.parse::<u8>().is_ok());
    assert_eq!(Vec::from_iter(bodies), numbers(0..50));
    alpha.await_state(0, "up");
}

#[test]
fn a_message_that_is_too_long_waits_or_becomes_a_dead_letter() {
    let beta = Host::running("beta", "/lngmax=4", INCOMING);
    let alpha = Host::running("alpha", "", &route(&beta));
    alpha.ok("qit /id=q 0; qit /id=q enormous; qit /id=q 1");
    alpha.await_log("message 2 has 8 bytes, and the peer takes 4");
    assert_eq!((beta.texts("Q"), alpha.depth("Q")), (numbers(0..1), 2));

    beta.ok("iqu /add=dead");
    beta.reload(&format!("{INCOMING}DeadLetterQueue=dead\n"));
    beta.receives("Q", &numbers(0..2));
    let shown = beta.ok("dqit /id=dead");
    assert_shows(
        &shown,
        &[
            "ALPHA",
            "Reason: not delivered to Q:",
            "8 bytes",
            "enormous",
        ],
    );
    beta.await_log("1 dead letter: not delivered to Q");
}

#[test]
fn a_limit_that_is_lowered_stops_the_message_and_loses_nothing() {
    let beta = Host::running("beta", "", INCOMING);
    let alpha = Host::running("alpha", "", &route(&beta));
    alpha.await_state(0, "up");
    beta.ok("iqu /modify=q /lngmax=1");
    alpha.write("Q", 8..12);
    alpha.await_log("and the peer takes 1");
    assert_eq!(beta.texts("Q"), numbers(8..10));
    beta.ok("iqu /modify=q /lngmax=2");
    beta.receives("Q", &numbers(8..12));
}

#[test]
fn a_queue_can_be_deleted_and_added_again_at_either_end() {
    let beta = Host::running("beta", "/jrn", INCOMING);
    let alpha = Host::running("alpha", "/jrn", &route(&beta));
    alpha.write("Q", 0..3);
    alpha.await_depth("Q", 0);
    let add_again = "until iqu /add=q /jrn; do sleep 0.05; done";
    beta.ok("iqu /delete=q");
    alpha.write("Q", 3..6);
    beta.ok(add_again);
    beta.receives("Q", &numbers(3..6));

    alpha.await_depth("Q", 0);
    alpha.ok(&format!("iqu /delete=q; {add_again}"));
    alpha.write("Q", 6..8);
    beta.receives("Q", &numbers(3..8));
}

#[test]
fn a_queue_with_two_readers_is_not_routed() {
    let beta = Host::running("beta", "", INCOMING);
    let alpha = Host::running("alpha", "/dual", &route(&beta));
    alpha.write("Q", 0..1);
    alpha.await_log("a routed queue needs /NODUAL");
    alpha.ok("iqu /modify=q /nodual");
    beta.receives("Q", &numbers(0..1));
}

#[test]
fn every_destination_gets_every_message_even_one_that_was_down() {
    let beta = Host::running("beta", "", INCOMING);
    let mut gamma = Host::new("gamma", "");
    gamma.configure(INCOMING);
    let both = format!("{}RemoteNode={gamma}\n", route(&beta));
    let alpha = Host::running("alpha", "/jrn /cntmax=20", &format!("{both}MinCon=2\n"));
    alpha.write("Q", 0..20);
    alpha.await_state(0, "up");
    std::thread::sleep(Duration::from_millis(200));
    assert_eq!((alpha.depth("Q"), beta.depth("Q")), (20, 0));

    alpha.reload(&both);
    for start in [20, 40] {
        alpha.await_depth("Q", 0);
        alpha.write("Q", start..start + 20);
    }
    beta.receives("Q", &numbers(0..60));
    assert_eq!(
        alpha.status()["routes"][0]["destinations"][1]["backlog"],
        60
    );

    // Left alone in the file, it first gets what it has missed.
    alpha.reload(&route(&gamma));
    alpha.write("Q", 60..70);
    gamma.start_router();
    gamma.receives("Q", &numbers(0..70));
    assert_eq!(beta.depth("Q"), 60);
}

#[test]
fn a_hub_that_has_filled_up_drains_to_its_primary_or_its_backup() {
    for (limit, kind) in [("/fsize=600", "/jrn"), ("/msize=2048", "")] {
        for primary_is in ["back", "away", "full"] {
            let [mut primary, mut backup] = [Host::new("primary", ""), Host::new("backup", "")];
            [&primary, &backup]
                .iter()
                .for_each(|host| host.configure(INCOMING));
            if primary_is == "full" {
                primary.ok("iqu /modify=q /cntmax=1; qit /id=q x");
                primary.start_router();
            }
            let site = Site::in_memory();
            site.ok(&format!("iqu /create {limit}; iqu /add=q {kind}"));
            let mut alpha = Host::on(site, "alpha");
            alpha.configure(&route(format!("{primary},{backup}")));
            alpha.start_router();
            alpha.await_state(0, if primary_is == "full" { "up" } else { "down" });
            let count = fill(&alpha, !kind.is_empty());

            if primary_is == "full" {
                primary.stop_router();
            }
            let taker = if primary_is == "back" {
                &mut primary
            } else {
                &mut backup
            };
            taker.start_router();
            taker.receives("Q", &numbers(0..count));
            wait_until(|| alpha.depth("Q") == 0);
        }
    }
}

/// A container until not even a short value fits. Gives the number of messages.
fn fill(host: &Host, is_journaled: bool) -> u64 {
    let (hub, mut count) = (host.hub(), 0u64);
    let writer = hub.writer("Q").unwrap();
    while writer
        .write(&Outgoing::new(count.to_string().as_bytes()))
        .is_ok()
    {
        count += 1;
    }
    let fits = |key: u32| {
        let mut transaction = hub.transaction();
        transaction.set(&key.to_le_bytes(), b"").unwrap();
        transaction.commit().is_ok()
    };
    assert!(!is_journaled || !(0..100_000).all(fits));
    count
}

#[test]
fn a_volatile_queue_takes_writes_and_feeds_others_while_one_peer_is_full() {
    let (full, healthy) = (
        Host::running("full", "/cntmax=1", INCOMING),
        Host::running("healthy", "", INCOMING),
    );
    let alpha = Host::running("alpha", "/vol /cntmax=4", &route(&full));
    for number in 0..20 {
        alpha.ok(&format!("qit /id=q {number}"));
    }
    alpha.ok("iqu /add=more /vol /cntmax=4");
    alpha.reload(&format!(
        "[OUTGOING]\nQueueName=MORE\nRemoteQName=Q\nRemoteNode={full}\nRemoteNode={healthy}\n"
    ));
    for number in 0..20 {
        alpha.write("MORE", number..number + 1);
        healthy.receives("Q", &numbers(0..number + 1));
    }
}

#[test]
fn a_route_back_to_its_own_queue_is_refused() {
    let mut alpha = Host::new("alpha", "");
    alpha.write("Q", 0..1);
    alpha.configure(&format!("{INCOMING}QueueName=TYPO\n{}", route(&alpha)));
    alpha.start_router();
    alpha.await_log("the route leads back to its own queue");
    assert_eq!(alpha.hub().queue_info("Q").unwrap().last_sequence, 1);
    alpha.await_log(
        "route=TYPO peer=- retry=- cause=\"peers will be refused: the hub has no queue named TYPO",
    );
}
