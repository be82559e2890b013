//! Servers, bridges and connections that die, and hubs and streams that go back in time.

use iqr::hub::Hub;
use serde_json::{Value, json};

use super::member::{IN, Member, OUT};
use super::servers::Servers;
use crate::host::numbers;
use crate::relay::{Harm, Relay};
use crate::site::wait_until;
use crate::trials::{chosen_seeds, is_soak};

#[test]
fn a_hundred_thousand_messages_outlive_the_leaders_and_the_bridges() {
    let usual = if is_soak() { 0..4 } else { 0..1 };
    let seeds = chosen_seeds().unwrap_or(usual);
    seeds.clone().for_each(cross_a_failing_cluster);
    println!(
        "soak: {} messages, each once and in order",
        100_000 * seeds.count()
    );
}

fn cross_a_failing_cluster(seed: u64) {
    const ROUNDS: u64 = 10;
    const EACH: u64 = 10_000;
    let (mut nats, mut random) = (Servers::start(3, ""), fastrand::Rng::with_seed(seed));
    let file = nats.line() + "Timeout=2s\n";
    let mut mill = Member::new("mill").bridged(&(file.clone() + OUT + "DuplicateWindow=10m\n"));
    mill.await_lane("out:Q", "up");
    check_bounded_work_queue(&nats, &file);
    let mut store = Member::new("store").bridged(&(file + IN));
    let (near, far) = (mill.hub(), store.hub());
    let depth = |hub: &Hub| hub.queue_info("Q").unwrap().depth;
    store.await_lane("in:Q", "up");
    for round in 0..ROUNDS {
        let leader = match round {
            2 => Some(nats.leader("IQR_Q")),
            6 => Some(nats.leader("IQR_Q.STORE_PLANT_Q")),
            _ => None,
        };
        // Each fault strikes with thousands on their way.
        mill.write("Q", round * EACH..(round + 1) * EACH);
        let (left, arrived) = (
            random.u64(EACH / 2..EACH),
            round * EACH + random.u64(1..EACH / 2),
        );
        wait_until(|| depth(&near) <= left);
        leader.inspect(|&leader| nats.kill(leader));
        if round != 2 {
            mill.kill_bridge();
            mill.start_bridge();
        }
        wait_until(|| depth(&far) >= arrived);
        store.kill_bridge();
        store.start_bridge();
        wait_until(|| depth(&near) == 0);
        leader.inspect(|&leader| nats.revive(leader));
    }
    wait_until(|| depth(&far) >= ROUNDS * EACH);
    let (got, wanted) = (store.texts("Q"), numbers(0..ROUNDS * EACH));
    let first_wrong = got.iter().zip(&wanted).find(|(got, wanted)| got != wanted);
    assert_eq!(
        (first_wrong, got.len()),
        (None, wanted.len()),
        "seed {seed}"
    );
    let stream = nats.stream("IQR_Q");
    assert_eq!(
        json!([
            stream["state"]["messages"],
            stream["config"]["num_replicas"]
        ]),
        json!([ROUNDS * EACH, 3])
    );
}

/// The replicas of an older server would disagree on when it is full, and lose messages.
fn check_bounded_work_queue(nats: &Servers, file: &str) {
    let entry = "Subject=bounded\nStream=BOUNDED\nRetention=WorkQueue\nMaxBytes=50K";
    let member = Member::new("bounded").bridged(&format!("{file}{OUT}{entry}"));
    match nats.has_release(2, 10, 14) {
        true => member.await_log("stream BOUNDED has been made"),
        false => member.await_log("before nats-server 2.10.14 it would lose some when full"),
    }
}

#[test]
fn programs_keep_writing_while_the_servers_are_away() {
    let mut nats = Servers::one();
    nats.kill(0);
    let mill = Member::new("mill").bridged(&(nats.line() + OUT));
    let store = Member::new("store").bridged(&(nats.line() + IN));
    for round in 0..2 {
        assert!(mill.await_lane("out:Q", "down").contains("connect"));
        mill.write("Q", round * 100..round * 100 + 100);
        assert_eq!(mill.depth("Q"), 100);
        nats.revive(0);
        store.receives("Q", &numbers(0..round * 100 + 100));
        mill.await_depth("Q", 0);
        nats.kill(0);
    }
}

#[test]
fn a_message_whose_confirmation_is_lost_stays_and_is_stored_once() {
    let nats = Servers::one();
    let relay = Relay::to(nats.addresses[0]);
    let mill = Member::new("mill").bridged(&format!("Servers={relay}\nTimeout=300ms\n{OUT}"));
    mill.await_lane("out:Q", "up");
    relay.close(true);
    relay.harm(Harm::LostAnswers);
    mill.write("Q", 0..5);
    nats.await_messages("IQR_Q", 1);
    mill.await_lane("out:Q", "down");
    assert_eq!(mill.depth("Q"), 5);
    relay.close(false);
    mill.await_depth("Q", 0);
    nats.await_messages("IQR_Q", 5);
}

/// A replicated stream of 2.10 answers so for a message that it has refused or lost.
#[test]
fn a_duplicate_with_no_sequence_number_is_no_confirmation() {
    let nats = Servers::one();
    let mill = Member::new("mill").bridged(&(nats.line() + "Domain=mock\n" + OUT));
    mill.write("Q", 0..1);
    let mut tries = 0;
    nats.answer_until_none(|subject| match subject {
        "$JS.mock.API.STREAM.INFO.IQR_Q" => Some(json!({"config": {"subjects": ["iqr.Q"]}})),
        _ => {
            tries += 1;
            assert_eq!((subject, mill.depth("Q")), ("iqr.Q", 1));
            (tries <= 3).then(|| json!({"stream": "IQR_Q", "seq": 0, "duplicate": true}))
        }
    });
}

#[test]
fn in_order_has_one_message_on_its_way() {
    let nats = Servers::one();
    let relay = Relay::to(nats.addresses[0]);
    let mill =
        Member::new("mill").bridged(&format!("Servers={relay}\nTimeout=500ms\n{OUT}InOrder=Yes"));
    mill.write("Q", 0..2000);
    wait_until(|| mill.depth("Q") < 1990);
    relay.close(true);
    relay.harm(Harm::LostAnswers);
    wait_until(|| mill.depth("Q") == 0 || mill.log().contains("no answer to a message"));
    let stored = nats.stream("IQR_Q")["state"]["messages"].as_u64().unwrap();
    assert!((2000..=2001).contains(&(stored + mill.depth("Q"))));
}

/// The consumer would send them again only after an hour, and behind the later ones.
#[test]
fn deliveries_that_go_astray_still_come_in_order() {
    for retention in ["limits", "workqueue"] {
        let nats = Servers::one();
        nats.make_stream(json!({"name": "S", "subjects": ["s.*"], "retention": retention}));
        let store = Member::new("store")
            .bridged(&(nats.line() + IN + "Subject=s.ours\nConsumer=C\nAckWait=1h\n"));
        let publish = |range| {
            for number in numbers(range) {
                nats.publish("s.ours", &[], &[number]);
                nats.publish("s.theirs", &[], &["not ours".into()]);
            }
        };
        publish(0..3);
        store.receives("Q", &numbers(0..3));
        store.signal(nix::sys::signal::Signal::SIGSTOP);
        // Its last pull runs out, and someone else's gets the next.
        wait_until(|| nats.call("CONSUMER.INFO.S.C", Value::Null)["num_waiting"] == 0);
        publish(3..5);
        nats.pull_and_drop("S.C", 2);
        publish(5..8);
        store.signal(nix::sys::signal::Signal::SIGCONT);
        store.receives("Q", &numbers(0..8));
    }
}

#[test]
fn a_stream_or_a_consumer_that_is_made_anew_costs_no_message_and_repeats_none() {
    let nats = Servers::one();
    let mut store = Member::new("store").bridged(&(nats.line() + IN));
    store.await_lane("in:Q", "up");
    nats.publish("iqr.Q", &[], &numbers(0..10));
    store.receives("Q", &numbers(0..10));

    nats.call("CONSUMER.DELETE.IQR_Q.STORE_PLANT_Q", Value::Null);
    nats.publish("iqr.Q", &[], &numbers(10..12));
    store.receives("Q", &numbers(0..12));

    // The new stream is shorter than the old one, and then longer.
    for range in [12..15, 15..40] {
        store.stop_bridge();
        nats.call("STREAM.DELETE.IQR_Q", Value::Null);
        nats.make_stream(json!({"name": "IQR_Q", "subjects": ["iqr.Q"]}));
        nats.publish("iqr.Q", &[], &numbers(range.clone()));
        store.start_bridge();
        store.receives("Q", &numbers(0..range.end));
    }
    wait_until(|| store.count_in_log("stream IQR_Q is new or has lost messages") == 2);
}

#[test]
fn a_restored_hub_gets_again_what_it_has_lost() {
    let nats = Servers::one();
    let mut store = Member::new("store").bridged(&(nats.line() + IN));
    store.await_lane("in:Q", "up");
    nats.publish("iqr.Q", &[], &numbers(0..5));
    store.receives("Q", &numbers(0..5));
    store.ok("iqr backup PLANT copy");
    nats.publish("iqr.Q", &[], &numbers(5..9));
    store.receives("Q", &numbers(0..9));
    store.stop_bridge();
    Hub::destroy(&store.location(), "PLANT").unwrap();
    store.ok("iqr restore copy PLANT");
    assert_eq!(store.depth("Q"), 5);
    store.start_bridge();
    store.receives("Q", &numbers(0..9));
}
