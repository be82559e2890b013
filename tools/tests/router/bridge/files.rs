//! `iqr bridge --check`.

use std::fs;

use crate::site::{Site, assert_shows};

const FILE: &str = include_str!("../files/bridge.ini");

fn check(status: i32, file: impl AsRef<[u8]>) -> (String, String) {
    let site = Site::empty();
    fs::write(site.path("file"), file).unwrap();
    site.run(status, "iqr bridge file --check")
}

#[test]
fn names_that_the_file_leaves_out_follow_from_its_queues() {
    let wanted = [
        "COILS out iqr.COILS IQR_COILS",
        "ALARMS out plant.alarms PLANT",
        "ORDERS in shop.orders.> IQR_ORDERS ALPHA_MILL_ORDERS",
        "TESTS in, shared iqr.TESTS IQR_TESTS IQR_TESTS",
        "HEAT.JOBS cluster queue iqr.cluster.HEAT~JOBS IQR_CLUSTER_HEAT~JOBS IQR_HEAT~JOBS",
        "PLANTS MQ cluster iqr.mq.PLANTS.to.> IQR_MQ_PLANTS",
    ];
    let (shown, remarks) = check(0, FILE);
    assert_shows(&shown, &wanted);
    assert_eq!(remarks, "");
    let untidy = FILE
        .replace('=', "\t= ")
        .replace('\n', " \r\n\r\n")
        .replace("QueueName", "queuename");
    assert_eq!(check(0, format!("\u{feff}{untidy}")).0, shown);
}

#[test]
fn each_mistake_is_named_with_its_line() {
    for (from, to, line, complaint) in [
        (
            "nats2:4223",
            "nats://me:s3cret@nats2",
            5,
            "a password belongs in a PasswordFile",
        ),
        ("Servers=", "! ", 1, "no server is named"),
        ("Node=alpha", "Credentials=none", 4, "cannot read"),
        (
            "Node=alpha",
            "Credentials=file",
            4,
            "has neither a user's JWT and seed",
        ),
        ("Node=alpha", "Authority=file", 4, "has no certificate"),
        ("Node=alpha", "User=me", 4, "User needs a PasswordFile line"),
        ("Node=alpha", "Tls=No", 4, "other lines ask for TLS"),
        (
            "plant.alarms",
            "plant.*",
            11,
            "only [INCOMING] may have a wildcard",
        ),
        ("plant.alarms", "plant alarms", 11, "is not a subject"),
        ("plant.alarms", "$JS.API.STREAM.DELETE.X", 11, "NATS's own"),
        ("Stream=PLANT", "Stream=A.B", 12, "without blanks and . * >"),
        ("MaxAge=7d", "MaxAge=0", 9, "not from 100ms"),
        (
            "QueueName=ALARMS",
            "QueueName=coils",
            10,
            "sending from COILS is on line 8 already",
        ),
        (
            "QueueName=ALARMS",
            "QueueName=DEAD_LETTERS",
            10,
            "its own dead letters",
        ),
        (
            "QueueName=TESTS",
            "QueueName=COILS",
            18,
            "line 8 would send these messages round again",
        ),
        (
            "QueueName=TESTS",
            "QueueName=ORDERS",
            18,
            "a Consumer line of its own",
        ),
        ("Shared=Yes", "", 20, "Prefetch needs Shared=Yes"),
        ("Replicas=3", "Prefetch=3", 25, "does not go with MqCluster"),
        (
            "[CLUSTER]",
            "[CLUSTERS]",
            22,
            "is not [GLOBAL], [OUTGOING], [INCOMING] or [CLUSTER]",
        ),
    ] {
        let remarks = check(1, FILE.replacen(from, to, 1)).1;
        assert_shows(&remarks, &[&format!("file:{line}: refused:"), complaint]);
        assert!(!remarks.contains("s3cret"));
    }
    assert_shows(&check(1, "[GLOBAL]\nServers=a").1, &["lists nothing"]);
}
