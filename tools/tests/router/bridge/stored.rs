//! What a bridge keeps in its hub, byte by byte as `docs/format.md` has it. Every release must read these.

use super::member::{IN, Member};
use super::servers::Servers;
use crate::host::numbers;
use crate::site::{Site, assert_shows};

fn set(site: &Site, key: &str, value: &[&[u8]]) {
    let set = |stored: &mut Option<_>| *stored = Some(value.concat());
    site.hub().update(key.as_bytes(), set).unwrap();
}

/// With the messages 0 to 4, which have the sequence numbers 1 to 5.
fn servers_with_stream() -> Servers {
    let nats = Servers::one();
    nats.make_stream(serde_json::json!({"name": "S", "subjects": ["iqr.Q"]}));
    nats.publish("iqr.Q", &[], &numbers(0..5));
    nats
}

#[test]
fn a_lane_goes_on_from_its_stored_position() {
    let (nats, store) = (servers_with_stream(), Member::new("store"));
    set(
        &store,
        "nats/in Q S",
        &[&2_u64.to_le_bytes(), &nats.time_of("S", 2).to_le_bytes()],
    );
    let store = store.bridged(&(nats.line() + IN));
    store.receives("Q", &numbers(2..5));
    let position = [5, nats.time_of("S", 5)].map(u64::to_le_bytes).concat();
    assert_eq!(store.hub().get(b"nats/in Q S").unwrap(), Some(position));
}

#[test]
fn a_shared_lane_knows_the_messages_of_its_stored_commit() {
    let (nats, store) = (servers_with_stream(), Member::new("store"));
    let (time, receipt) = (nats.time_of("S", 1), b"$JS.ACK.S.C.1.1.1.1.0");
    let length = (receipt.len() as u16).to_le_bytes();
    set(
        &store,
        "nats/share Q S C",
        &[&1_u64.to_le_bytes(), &time.to_le_bytes(), &length, receipt],
    );
    let store = store.bridged(&(nats.line() + IN + "Consumer=C\nShared=Yes\nNeedsReader=No"));
    store.receives("Q", &numbers(1..5));
}

#[test]
fn a_queue_manager_knows_its_stored_offers() {
    let site = Site::with_manager();
    set(
        &site,
        "mq/cluster/PRICES",
        &[b"A\x02\x07\x06\0PLANTS\x04\0BANK"],
    );
    let shown =
        "CLUSTER(PLANTS) CLUSQMGR(BANK) CLUSQT(QALIAS) DEFPRTY(7) DEFPSIST(YES) PUT(DISABLED)";
    assert_shows(&site.mqsc(0, "DISPLAY QCLUSTER(PRICES)"), &[shown]);
}
