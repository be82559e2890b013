//! What crosses, what is set aside, and the streams and consumers that are made or checked.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use iqr::hub::{Hub, Message, Outgoing, Properties, Timestamp};
use serde_json::json;

use super::member::{IN, Member, OUT};
use super::servers::Servers;
use crate::host::numbers;
use crate::site::{Site, assert_shows, messages, wait_until};

fn reasons(member: &Member, count: u64) -> Vec<String> {
    wait_until(|| {
        member
            .hub()
            .queue_info("DEAD_LETTERS")
            .is_ok_and(|it| it.depth == count)
    });
    let reason = |letter: &Message| {
        assert!(letter.header.durable);
        String::from_utf8(letter.properties().reason.into()).unwrap()
    };
    messages(&member.hub(), "DEAD_LETTERS")
        .iter()
        .map(reason)
        .collect()
}

#[test]
fn every_field_travels_as_a_header_and_the_body_as_it_is() {
    let nats = Servers::one();
    let mill = Member::new("mill").bridged(&(nats.line() + OUT));
    let store = Member::with_queue("store", "").bridged(&(nats.line() + IN));
    let body = Vec::from_iter((0..=255).cycle().take(3000));
    let sent = Outgoing {
        priority: 7,
        pinned: true,
        properties: Properties {
            message_type: 42,
            first_written: Some(Timestamp(1_798_000_000_000_000_001)),
            expires: Some(Timestamp(4_000_000_000_000_000_000)),
            message_id: b"\0\xff 100%\r\nX: y",
            correlation_id: b"order-17",
            reply_to: b"REPLIES",
            tag: 9,
            tagged: &[1, 2, 3],
            reason: b"a note",
            ..Properties::default()
        },
        ..Outgoing::new(&body)
    };
    let writer = mill.hub().writer("Q").unwrap();
    writer.write(&sent).unwrap();
    writer
        .write(&Outgoing {
            durable: Some(false),
            ..Outgoing::new(b"")
        })
        .unwrap();

    store.await_depth("Q", 2);
    let run = writer.queue_id() ^ mill.hub().epoch().unwrap();
    let id = format!(
        "Nats-Msg-Id: {}.1",
        BASE64_URL_SAFE_NO_PAD.encode(run.to_le_bytes())
    );
    let headers = [
        "Iqr-Correlation-Id: order-17",
        "Iqr-Expires: 2096-10-02T07:06:40.000000000Z",
        "Iqr-Journaled: 1",
        "Iqr-Message-Id: %00%FF%20100%25%0D%0AX:%20y",
        "Iqr-Pinned: 1",
        "Iqr-Priority: 7",
        "Iqr-Reason: a%20note",
        "Iqr-Reply-To: REPLIES",
        "Iqr-Source: MILL",
        "Iqr-Tag: 9",
        "Iqr-Tagged: AQID",
        "Iqr-Type: 42",
        "Iqr-Written: 2026-12-23T04:26:40.000000001Z",
        &id,
    ];
    assert_eq!(
        nats.message("IQR_Q", 1),
        (headers.map(String::from).into(), body.clone())
    );
    let manual = include_str!("../../../../docs/bridge.md");
    assert!(
        headers
            .iter()
            .all(|it| manual.contains(it.split(':').next().unwrap()))
    );

    let [full, empty] = messages(&store.hub(), "Q").try_into().unwrap();
    let nodes = Properties {
        source_node: b"MILL",
        destination_node: b"STORE",
        ..sent.properties
    };
    assert_eq!((full.properties(), &full.body), (nodes, &body));
    assert_eq!(
        (
            full.header.priority,
            full.header.pinned,
            full.header.durable
        ),
        (7, true, true)
    );
    assert_eq!((empty.body.len(), empty.header.durable), (0, false));
    mill.await_depth("Q", 0);
}

#[test]
fn a_new_service_needs_no_headers_and_its_mistakes_become_dead_letters() {
    let nats = Servers::one();
    nats.make_stream(json!({"name": "SHOP", "subjects": ["shop.>"]}));
    let store = Member::with_queue("store", "--journaled --max-length 10");
    let store = store.bridged(&(nats.line() + IN + "Subject=shop.orders.*\n"));
    let publish = |subject, headers: &[(&str, &str)], body: &str| {
        nats.publish(subject, headers, &[body.into()])
    };
    publish("shop.orders.a", &[], "plain");
    publish("shop.returns.a", &[], "not ours");
    publish("shop.orders.b", &[], "far too long for it");
    publish("shop.orders.b", &[("Iqr-Priority", "100")], "urgent");
    publish(
        "shop.orders.b",
        &[("Iqr-Reply-To", &"x".repeat(256))],
        "reply",
    );
    publish(
        "shop.orders.c",
        &[
            ("iqr-type", "3"),
            ("Iqr-Written", "2026-12-31T12:00:00+01:00"),
            ("Trace", "1"),
        ],
        "typed",
    );

    store.receives("Q", &["plain".into(), "typed".into()]);
    let [plain, typed] = messages(&store.hub(), "Q").try_into().unwrap();
    assert!(plain.header.durable && plain.properties().first_written.is_some());
    let fields = typed.properties();
    assert_eq!(
        (fields.message_type, fields.first_written),
        (3, Some(Timestamp(1_798_714_800_000_000_000)))
    );
    let wanted = [
        "message 3 on shop.orders.b was not delivered:",
        "19 bytes",
        "message 4 on shop.orders.b was not delivered: its header Iqr-Priority cannot be '100'",
        "message 5",
        "the reply address has 256 bytes",
    ];
    assert_shows(&reasons(&store, 3).join("\n"), &wanted);
    assert_eq!(
        store.texts("DEAD_LETTERS"),
        ["far too long for it", "urgent", "reply"]
    );
}

/// With a writer for each, the time grew with the square of their number.
#[test]
fn a_flood_of_dead_letters_takes_one_writer() {
    let nats = Servers::one();
    nats.make_stream(json!({"name": "IQR_Q", "subjects": ["iqr.Q"]}));
    nats.publish("iqr.Q", &[], &numbers(10..3010));
    let store = Member::with_queue("store", "--max-length 1");
    store.ok("iqr add DEAD_LETTERS");
    let store = store.bridged(&(nats.line() + IN));
    let hub = store.hub();
    wait_until(|| {
        let letters = hub.queue_info("DEAD_LETTERS").unwrap();
        // The look is not atomic, so it may see one that goes and the next.
        assert!(letters.writers().count() <= 2);
        letters.depth == 3000
    });
    assert_eq!(store.texts("DEAD_LETTERS"), numbers(10..3010));
}

/// Each time that the consumer sends the burst, its end costs the connection.
#[test]
fn sound_messages_before_a_garbled_one_are_acknowledged() {
    for retention in ["workqueue", "interest", "limits"] {
        let nats = Servers::one();
        nats.make_stream(json!({"name": "IQR_Q", "subjects": ["iqr.Q"], "retention": retention}));
        let mut store = Member::new("store").bridged(&(nats.line() + IN + "AckWait=200ms\n"));
        store.await_lane("in:Q", "up");
        nats.publish("iqr.Q", &[], &numbers(0..1));
        store.receives("Q", &numbers(0..1));
        store.stop_bridge();
        nats.publish("iqr.Q", &[], &numbers(1..50));
        nats.publish_raw("iqr.Q", b"No colon", "50");
        wait_until(|| nats.stream("IQR_Q")["state"]["last_seq"] == 51);
        store.start_bridge();
        store.receives("Q", &numbers(0..51));
        let consumer = || nats.call("CONSUMER.INFO.IQR_Q.STORE_PLANT_Q", json!(null));
        wait_until(|| consumer()["num_ack_pending"] == 0);
        nats.publish("iqr.Q", &[], &numbers(51..52));
        store.receives("Q", &numbers(0..52));
    }
}

#[test]
fn headers_that_no_client_can_read_hold_up_no_lane() {
    for entry in ["", "Shared=Yes\nNeedsReader=No\n"] {
        let nats = Servers::one();
        let store = Member::new("store")
            .bridged(&(nats.line() + IN + "Retention=WorkQueue\nAckWait=200ms\n" + entry));
        store.await_lane("in:Q", "up");
        let lines: [&[u8]; 4] = [b"Name: M\xfcller", b"Fine: yes", b"No colon", b"My Name: x"];
        for (number, line) in lines.into_iter().enumerate() {
            nats.publish_raw("iqr.Q", line, &number.to_string());
        }
        wait_until(|| nats.stream("IQR_Q")["state"]["last_seq"] == 4);
        nats.await_messages("IQR_Q", 0);
        if entry.is_empty() {
            assert_eq!(store.texts("Q"), numbers(0..4));
        } else {
            assert_shows(&reasons(&store, 3)[0], &["its headers are malformed"]);
            assert_eq!(store.texts("Q"), ["1"]);
        }
    }
}

#[test]
fn a_message_that_the_server_or_the_stream_would_refuse_is_set_aside() {
    let nats = Servers::start(1, "max_payload: 2000");
    nats.make_stream(json!({"name": "SMALL", "subjects": ["small"], "max_msg_size": 1000}));
    for (entry, stream, limit, setting) in [
        ("", "IQR_Q", 2000, "the server's max_payload allows 2000"),
        (
            "Subject=small\n",
            "SMALL",
            1000,
            "the max_msg_size of stream SMALL allows 1000",
        ),
    ] {
        let mill = Member::new("mill").bridged(&(nats.line() + OUT + entry));
        let writer = mill.hub().writer("Q").unwrap();
        writer.write(&Outgoing::new(b"")).unwrap();
        nats.await_messages(stream, 1);
        let header_bytes = 12
            + nats
                .message(stream, 1)
                .0
                .iter()
                .map(|line| line.len() + 2)
                .sum::<usize>();
        for bytes in [limit - header_bytes + 1, limit - header_bytes] {
            writer.write(&Outgoing::new(&vec![b'x'; bytes])).unwrap();
        }
        nats.await_messages(stream, 2);
        mill.await_depth("Q", 0);
        let cause = format!(
            "not sent from Q: it has {} bytes with its headers, and {setting}",
            limit + 1
        );
        assert_eq!(reasons(&mill, 1), [&*cause]);
        assert_eq!(
            mill.bodies("DEAD_LETTERS")[0].len(),
            limit - header_bytes + 1
        );
        mill.await_log(&cause);
    }
}

#[test]
fn long_messages_cross_in_bounded_pulls() {
    let nats = Servers::one();
    let mill = Member::with_queue("mill", "--max-length 1M").bridged(&(nats.line() + OUT));
    let bodies = Vec::from_iter((0..20).map(|number| number.to_string() + &"x".repeat(900_000)));
    let writer = mill.hub().writer("Q").unwrap();
    for body in &bodies {
        writer.write(&Outgoing::new(body.as_bytes())).unwrap();
    }
    nats.await_messages("IQR_Q", 20);
    let store = Member::with_queue("store", "--max-length 1M").bridged(&(nats.line() + IN));
    store.await_depth("Q", 20);
    assert!(store.texts("Q") == bodies && store.count_in_log("retry=0") == 0);
}

#[test]
fn a_full_queue_or_stream_only_delays_messages() {
    let nats = Servers::one();
    let bounded = "Retention=WorkQueue\nMaxBytes=4K\n";
    let mill = Member::new("mill").bridged(&(nats.line() + OUT + bounded));
    mill.write("Q", 0..60);
    assert_eq!(
        mill.await_lane("out:Q", "waiting"),
        "stream IQR_Q takes no more: maximum bytes exceeded"
    );
    let store = Member::with_queue("store", "--max-messages 5").bridged(&(nats.line() + IN));
    assert_shows(&store.await_lane("in:Q", "waiting"), &["at its limit"]);
    assert_eq!(
        Vec::from_iter(store.ok("iqr receive Q --wait --count 60").lines()),
        numbers(0..60)
    );
    nats.await_messages("IQR_Q", 0);
}

#[test]
fn a_stream_is_made_as_the_file_says_and_never_changed() {
    let nats = Servers::one();
    let entry = |age| {
        format!(
            "{}{OUT}Stream=COILS\nSubject=mill.coils\nMaxAge={age}\nDuplicateWindow=1h\n",
            nats.line()
        )
    };
    let mill = Member::new("mill").bridged(&entry("7d"));
    mill.await_log("stream COILS has been made");
    mill.await_log("stream COILS drops messages at its max_age");
    mill.reload(&entry("1d"));
    mill.await_lane("out:Q", "up");
    let config = nats.stream("COILS")["config"].take();
    let hours = |key: &str| Duration::from_nanos(config[key].as_u64().unwrap()).as_secs() / 3600;
    assert_eq!((hours("max_age"), hours("duplicate_window")), (168, 1));
    assert_eq!(
        json!([config["subjects"], config["storage"], config["discard"]]),
        json!([["mill.coils"], "file", "old"])
    );
}

#[test]
fn streams_and_consumers_that_would_lose_messages_are_refused() {
    let nats = Servers::one();
    nats.make_stream(json!({"name": "S", "subjects": ["s.*"], "storage": "memory", "max_msgs": 9, "max_msgs_per_subject": 5}));
    nats.make_stream(json!({"name": "MUTE", "subjects": ["mute"], "no_ack": true}));
    let consumers = [
        (
            json!({"ack_policy": "explicit", "deliver_subject": "pushed"}),
            "",
            "pushes its messages",
        ),
        (
            json!({"ack_policy": "explicit", "headers_only": true}),
            "",
            "delivers no bodies",
        ),
        (
            json!({"ack_policy": "explicit", "filter_subject": "s.b"}),
            "",
            r#"has the subjects ["s.b"], and not s.a"#,
        ),
        (
            json!({"ack_policy": "all"}),
            "Shared=Yes",
            "cannot be shared",
        ),
        (
            json!({"ack_policy": "explicit", "max_deliver": 3}),
            "Shared=Yes",
            "has a max_deliver",
        ),
    ];
    let mut file = nats.line() + OUT + "Subject=mute\nQueueName=R\nStream=S\nQueueName=NONE\n";
    file +=
        "QueueName=LOSSY\n[INCOMING]\nQueueName=LOSSY\nSubject=other\nStream=OTHER\nShared=Yes\n";
    for (number, (config, lines, _)) in consumers.iter().enumerate() {
        let mut config = config.clone();
        config["durable_name"] = format!("c{number}").into();
        config["filter_subject"] = config["filter_subject"].as_str().unwrap_or("s.a").into();
        nats.make_consumer("S", config);
        file += &format!("{IN}Subject=s.a\nConsumer=c{number}\n{lines}\n");
    }
    let mill = Member::new("mill");
    mill.ok("iqr add R; iqu /add=LOSSY /reader; iqr send Q kept");
    let mill = mill.bridged(&file);
    for (number, (.., fault)) in consumers.iter().enumerate() {
        assert_shows(
            &mill.await_lane(&format!("in:Q:c{number}"), "down"),
            &[fault],
        );
    }
    assert_shows(
        &mill.await_lane("out:Q", "down"),
        &["stream MUTE has no_ack"],
    );
    assert_shows(
        &mill.await_lane("out:R", "down"),
        &[r#"stream S has the subjects ["s.*"], and not iqr.R"#],
    );
    assert_shows(&mill.await_lane("out:NONE", "down"), &["no queue", "NONE"]);
    assert_shows(&mill.await_lane("out:LOSSY", "down"), &["is reader-only"]);
    assert_shows(&mill.await_lane("in:LOSSY", "down"), &["cannot share work"]);
    mill.await_log("stream S drops a subject's oldest");
    mill.await_log("stream S is in memory");
    mill.await_log("stream S drops its oldest messages when it is full");
    assert_eq!(mill.texts("Q"), ["kept"]);
    mill.run(9, "iqr bridge bridge.ini --status");
}

#[test]
fn a_second_bridge_stands_by_and_a_wrong_file_changes_nothing() {
    let nats = Servers::one();
    let mut store = Member::new("store").bridged(&(nats.line() + IN));
    store.await_lane("in:Q", "up");
    let _second = store.start("iqr bridge bridge.ini 2>>log");
    store.await_log("standing by, since another bridge serves hub PLANT");
    store.reload("Servers=");
    store.await_log("not reloaded");
    nats.publish("iqr.Q", &[], &numbers(0..20));
    store.receives("Q", &numbers(0..20));
    store.kill_bridge();
    nats.publish("iqr.Q", &[], &numbers(20..40));
    store.receives("Q", &numbers(0..40));
}

#[test]
fn a_queue_can_be_deleted_and_added_again_under_the_bridge() {
    let nats = Servers::one();
    let mill = Member::new("mill").bridged(&(nats.line() + OUT));
    let mut store = Member::new("store").bridged(&(nats.line() + IN));
    mill.write("Q", 0..3);
    store.receives("Q", &numbers(0..3));
    for member in [&mill, &store] {
        member.hub().delete_queue("Q").unwrap();
        wait_until(|| {
            member
                .shell("iqr add Q 2>&1")
                .output()
                .unwrap()
                .status
                .success()
        });
    }
    // Its sequence numbers start again, and must not pass for repeats.
    mill.write("Q", 3..6);
    store.receives("Q", &numbers(3..6));
    store.stop_bridge();
    store.refuses(
        9,
        "iqr bridge bridge.ini --status",
        "no bridge serves hub PLANT",
    );
    Hub::remove_region(&store.location(), "PLANT").unwrap();
}

#[test]
fn the_manuals_first_steps_work() {
    let (nats, site) = (Servers::one(), Site::empty());
    let manual = include_str!("../../../../docs/bridge.md");
    let steps = manual
        .split("```sh\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let steps = steps.replace("Servers=nats1, nats2, nats3\n", &nats.line());
    // A lane may not have told of itself yet.
    let (steps, last) = steps.trim_end().rsplit_once('\n').unwrap();
    let shown = site.ok(&format!(
        "trap 'kill $!' EXIT\n{steps}\n{last} || {{ sleep 5; {last}; }}"
    ));
    assert_shows(&shown, &["Coil 4711", "in:HEARD up", "out:COILS up"]);
}
