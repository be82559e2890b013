//! `iqr web`, without a browser.

use std::fs;
use std::net::TcpStream;

use iqr::hub::QueueConfig;

use crate::http::{Web, exchange, promtool};
use crate::mishaps::{HOSTILE, holder, stall};
use crate::site::{Site, assert_shows};

#[test]
fn the_metrics_follow_the_hubs() {
    let site = Site::empty();
    let web = Web::start(&site, "");
    assert!(!web.metrics_with(&["iqr_build_info"]).contains("iqr_hub"));
    site.ok("iqr create");
    web.metrics_with(&[
        "iqr_hub_up{hub=\"PLANT\"} 1",
        "iqr_hub_installed{hub=\"PLANT\"} 0",
    ]);
    site.ok("iqr add q --volatile --max-messages 3; iqr send q a bb cc dd");
    site.hub()
        .add_queue(HOSTILE, &QueueConfig::default())
        .unwrap();
    let reader = holder(&site);
    let of_q =
        |name: &str, value| format!("iqr_queue_{name}{{hub=\"PLANT\",queue=\"Q\"}} {value}\n");
    let figures = [
        ("messages", 3),
        ("bytes", 6),
        ("held_messages", 3),
        ("limit_messages", 3),
        ("oldest_deliveries", 1),
        ("readers", 1),
        ("writers", 0),
        ("written_total", 4),
        ("read_total", 3),
        ("lost_total", 1),
    ];
    let figures = figures.map(|(name, value)| of_q(name, value));
    let metrics = web.metrics_with(&figures.each_ref().map(String::as_str));
    assert!(metrics.contains(r#"queue="<img src=x onerror=\"window.ran=1\">'\\{}"#));
    assert!(!metrics.contains(&of_q("oldest_age_seconds", 0)));
    drop(reader);
    web.metrics_with(&[&of_q("readers", 0), &of_q("held_messages", 0)]);

    let stalled = stall(&site);
    web.metrics_with(&["iqr_hub_stalled{hub=\"PLANT\"} 1", &of_q("messages", 3)]);
    let status: serde_json::Value = web.get("/status.json").body.parse().unwrap();
    assert_eq!(status["hubs"][0]["queues"][1]["messages"], 3);
    assert!(status["findings"].to_string().contains("stalled"));
    drop(stalled);
    site.ok("echo junk >hubs/PLANT/manifest");
    web.metrics_with(&["iqr_hub_up{hub=\"PLANT\"} 0"]);
}

#[test]
fn the_alert_rules_fire_and_use_only_metrics_that_the_manual_lists() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../packaging/prometheus");
    for arguments in [
        ["check", "rules", "alerts.yml"],
        ["test", "rules", "alerts-test.yml"],
    ] {
        let output = promtool()
            .current_dir(folder)
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let (source, manual) = (
        include_str!("../../src/commands/web/metrics.rs"),
        include_str!("../../../docs/watching.md"),
    );
    let rules = fs::read_to_string(format!("{folder}/alerts.yml")).unwrap();
    let words = rules.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    for name in words.filter_map(|word| word.strip_prefix("iqr_")) {
        assert!(
            source.contains(&format!("\"{name}\"")) && manual.contains(name),
            "{name}"
        );
    }
}

#[test]
fn it_answers_only_reads_and_only_under_its_own_names() {
    let site = Site::with_queue("");
    site.ok("iqr send q secret");
    let web = Web::start(&site, "--allow-host Mill.example");
    assert!(
        web.address.ip().is_loopback()
            && site
                .ok("iqr web --help")
                .contains("[default: 127.0.0.1:9393]")
    );
    let _silent = TcpStream::connect(web.address).unwrap();
    for (start, hosts, status) in [
        ("GET /", "Host: localhost:8080\r\n", 200),
        ("HEAD /metrics", "Host: [::1]:9393\r\n", 200),
        ("GET /", "Host: mill.EXAMPLE.\r\n", 200),
        ("GET /metrics", "Host: other.example\r\n", 403),
        ("GET /", "Host: localhost.other.example\r\n", 403),
        ("GET /", "Host: localhost:1.other.example\r\n", 403),
        ("GET /", "Host: localhost\r\nHost: other.example\r\n", 403),
        ("GET http://other.example/", "Host: localhost\r\n", 403),
        ("GET /", "", 403),
        ("POST /", "Host: localhost\r\n", 405),
        ("GET /../Cargo.toml", "Host: localhost\r\n", 404),
        (
            "GET /queue?hub=PLANT&name=%3Cb%3E",
            "Host: localhost\r\n",
            404,
        ),
    ] {
        let answer = exchange(web.address, &format!("{start} HTTP/1.1\r\n{hosts}\r\n"));
        assert_eq!(answer.status, status, "{start} {hosts}");
        assert!(answer.head.contains("default-src 'none'"));
        assert!(status == 200 || !answer.body.contains("<b>") && !answer.body.contains("iqr_"));
    }
    for path in ["/", "/queue?hub=PLANT&name=Q", "/status.json", "/metrics"] {
        assert!(!web.get(path).body.contains("secret"));
    }
    site.refuses(
        5,
        &format!("iqr web --listen {}", web.address),
        "give another port",
    );
}

#[test]
fn watching_takes_no_lock_and_writes_nothing() {
    let site = Site::with_queue("/jrn /lngmax=30000");
    site.ok("iqr send q $(printf %020000d 7)");
    let _reader = holder(&site);
    let trace = "strace -D -f -y -o calls -e trace=openat,fcntl,flock,mmap,pwrite64";
    let web = Web::under(&site, trace, "--bodies");
    assert_shows(
        &web.get("/queue?hub=PLANT&name=Q").body,
        &["held by a reader", "000…"],
    );
    drop(web);
    site.ok(
        "strace -f -y -o more -e trace=openat,fcntl,flock,mmap,pwrite64 iqr doctor || test $? = 9",
    );
    let calls = site.ok("cat calls more");
    let of_hub = Vec::from_iter(calls.lines().filter(|it| it.contains("PLANT")));
    assert!(of_hub.iter().any(|it| it.contains("/log-")));
    for call in of_hub {
        assert!(
            ["O_RDONLY", "F_GETLK", "F_GETFD", "resumed"]
                .iter()
                .any(|it| call.contains(it)),
            "{call}"
        );
    }
}
