//! MQ clusters, with messages made by hand. `ffi-tests` has the programs.

use iqr::hub::{Hub, Outgoing};

use super::member::Member;
use super::servers::Servers;
use crate::channels::manager::{addressed, dead_letter};
use crate::host::{Host, numbers};
use crate::site::{Site, assert_shows, messages, texts, wait_until};

const DEAD_LETTERS: &str = "SYSTEM.DEAD.LETTER.QUEUE";

fn join(nats: &Servers, name: &'static str, script: &str) -> Member {
    let member = Member::on(Host::on(Site::in_memory(), name));
    member.ok(&format!("crtmqm -u {DEAD_LETTERS} {name}; strmqm {name}"));
    mqsc(&member, script);
    member.bridged(&format!(
        "Hub={name}\n{}[CLUSTER]\nMqCluster=PLANTS\n",
        nats.line()
    ))
}

fn mqsc(member: &Member, script: &str) -> String {
    member.ok(&format!(
        "runmqsc -e {} <<'END' || true\n{script}\nEND",
        member.name
    ))
}

fn hub(member: &Member) -> Hub {
    Hub::attach(&member.location(), member.name).unwrap()
}

fn put(member: &Member, bodies: impl IntoIterator<Item = Vec<u8>>) {
    member.await_lane("mq:PLANTS:out", "up");
    let writer = hub(member)
        .writer("SYSTEM.CLUSTER.TRANSMIT.PLANTS")
        .unwrap();
    for body in bodies {
        writer
            .write(&Outgoing {
                durable: Some(true),
                ..Outgoing::new(&body)
            })
            .unwrap();
    }
}

fn depth(member: &Member, queue: &str) -> u64 {
    hub(member).queue_info(queue).unwrap().depth
}

#[test]
fn members_learn_of_each_others_queues_until_one_is_forgotten() {
    let nats = Servers::one();
    let mill = join(&nats, "MILL", "");
    let mut bank = join(
        &nats,
        "BANK",
        "DEF QL(PRICES) CLUSTER(PLANTS) DEFPSIST(YES)\nDEF QL(OWN)\nDEF QL(ELSE) CLUSTER(OTHER)",
    );
    let shows = |command: &str, text: &str| mqsc(&mill, command).contains(text);
    wait_until(|| shows("DIS QCLUSTER(*)", "PRICES"));
    let shown = mqsc(&mill, "DIS QC(*)\nDIS CLUSQMGR(*)");
    let wanted = [
        "QUEUE(PRICES) TYPE(QCLUSTER) CLUSTER(PLANTS) CLUSQMGR(BANK) CLUSQT(QLOCAL) DEFPRTY(0) DEFPSIST(YES) PUT(ENABLED)",
        "CLUSQMGR(BANK) CLUSTER(PLANTS)",
    ];
    assert_shows(&shown, &wanted);
    assert_eq!(shown.matches("TYPE(QCLUSTER)").count(), 1);
    assert!(shows("DIS Q(*) TYPE(QCLUSTER)", "QUEUE(PRICES)"));

    mqsc(
        &bank,
        "ALTER QL(PRICES) CLUSTER(' ')\nDEF QA(RATES) TARGET(OWN) CLUSTER(PLANTS)",
    );
    wait_until(|| shows("DIS QC(*)", "CLUSQT(QALIAS)") && !shows("DIS QC(*)", "PRICES"));
    put(&mill, [addressed("RATES", "", "by alias")]);
    wait_until(|| texts(&hub(&bank), "OWN") == ["by alias"]);

    // Neither a member's silence nor the loss of the directory makes its queues unknown.
    bank.stop_bridge();
    nats.call("STREAM.DELETE.IQR_MEMBERS_PLANTS", serde_json::Value::Null);
    nats.await_messages("IQR_MEMBERS_PLANTS", 1);
    assert!(shows("DIS QC(*)", "RATES"));
    mill.refuses(
        3,
        "iqr bridge bridge.ini --forget NOBODY",
        "is in none of the file's clusters",
    );
    mill.ok("iqr bridge bridge.ini --forget BANK");
    wait_until(|| !shows("DIS QC(*)\nDIS CLUSQMGR(*)", "BANK"));
}

#[test]
fn a_full_or_disabled_instance_leaves_the_messages_to_others() {
    let nats = Servers::one();
    let mill = join(&nats, "MILL", "");
    let small = join(&nats, "SMALL", "DEF QL(Q) CLUSTER(PLANTS) MAXDEPTH(3)");
    let shut = join(&nats, "SHUT", "DEF QL(Q) CLUSTER(PLANTS) PUT(DISABLED)");
    put(
        &mill,
        numbers(0..10).iter().map(|it| addressed("Q", "", it)),
    );
    assert_eq!(small.await_lane("mq:PLANTS:in:Q", "waiting"), "Q is full");
    assert_eq!(
        shut.await_lane("mq:PLANTS:in:Q", "waiting"),
        "Q has PUT(DISABLED)"
    );
    nats.await_messages("IQR_MQ_PLANTS", 7);
    mqsc(&shut, "ALTER QL(Q) PUT(ENABLED)");
    nats.await_messages("IQR_MQ_PLANTS", 0);
    assert_eq!(
        [&small, &shut].map(|it| texts(&hub(it), "Q")),
        [numbers(0..3), numbers(3..10)]
    );
}

#[test]
fn what_cannot_be_delivered_goes_to_the_dead_letter_queues() {
    let nats = Servers::start(1, "max_payload: 4000");
    let (mill, bank) = (
        join(&nats, "MILL", ""),
        join(&nats, "BANK", "DEF QL(Q) CLUSTER(PLANTS)\nDEF QL(OWN)"),
    );
    let long = "x".repeat(4000);
    put(
        &mill,
        [
            addressed("Q", "", &long),
            b"no header".into(),
            addressed("NONE", "BANK", "astray"),
            addressed("OWN", "BANK", "fine"),
        ],
    );
    wait_until(|| depth(&bank, "OWN") == 1);
    let letters = [&mill, &bank]
        .map(|it| messages(&hub(it), DEAD_LETTERS))
        .concat();
    let letters = Vec::from_iter(letters.iter().map(dead_letter));
    assert_eq!(
        letters,
        [
            (2218, "Q", &*long),
            (271, "", "no header"),
            (2085, "NONE", "astray")
        ]
    );

    // A queue's subject leads to that queue alone.
    let stray = String::from_utf8_lossy(&addressed("OWN", "", "stray")).into();
    nats.publish("iqr.mq.PLANTS.to.queue.Q", &[], &[stray]);
    bank.await_log("it has no MQXQH for Q");
    assert_eq!([depth(&bank, "OWN"), depth(&bank, "DEAD_LETTERS")], [1, 1]);
}
