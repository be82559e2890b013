//! Routes, as `iqr web`, `top` and `doctor` show them.

use crate::host::{Host, INCOMING, POLLED, route};
use crate::http::Web;
use crate::site::assert_shows;
use crate::terminal::Terminal;

#[test]
fn a_route_is_followed_through_its_faults() {
    let mut beta = Host::running("beta", "", INCOMING);
    let mut alpha = Host::running("alpha", "", &route(&beta));
    let web = Web::start(&alpha, &format!("--router router.ini --router {beta}"));
    let top = Terminal::start(&alpha, "env RTRDEF=router iqr top --interval 100ms");
    alpha.write("Q", 0..47);
    let ours = format!("{{router=\"{alpha}\",hub=\"PLANT\",route=\"Q\",peer=\"{beta}/Q\"}}");
    let of_route = |name: &str, value| format!("iqr_route_{name}{ours} {value}\n");
    web.metrics_with(&[
        &of_route("up", 1),
        &of_route("sent_total", 47),
        "peer=\"ALPHA\"} 47",
    ]);
    assert_shows(
        &web.get("/").body,
        &["Router ROUTER", "PLANT/Q", "up", "47", "from ALPHA"],
    );
    top.await_text(&format!("Route Q to {beta}/Q: up, 47 carried"));

    beta.stop_router();
    alpha.write("Q", 47..50);
    let gone = format!("iqr_router_up{{router=\"{beta}\"}} 0");
    web.metrics_with(&[&of_route("up", 0), &of_route("waiting_messages", 3), &gone]);
    let (report, _) = alpha.run(9, "iqr doctor --router router --overdue 0");
    assert_shows(
        &report,
        &[
            "route Q to",
            "is down, with 3 messages waiting",
            "1 problem",
        ],
    );
    alpha.kill_router();
    assert_shows(
        &alpha.run(9, "RTRDEF=router iqr doctor").0,
        &["a router gives no status"],
    );
}

#[test]
fn a_dump_goes_through_a_router_with_its_fields() {
    let host = Host::running("beta", "", &format!("{INCOMING}{POLLED}"));
    let node = format!("/id=q /node={host}");
    host.ok(&format!(
        "iqr send q --priority 7 --correlation-id 17 a b
         dqit {node} /noprint /dumpfile=saved; qit {node} /dumpfile saved"
    ));
    let copy = host.json("iqr peek q --sequence 4 --json");
    assert!(copy["priority"] == 7 && copy["correlation_id"] == "17" && copy["body"] == "b");
}

#[test]
fn a_router_sets_nothing_aside() {
    let beta = Host::running("beta", "", INCOMING);
    let mut alpha = Host::new("alpha", "");
    alpha.ok("iqr modify q --max-deliveries 1; iqr send q a; dqit /id=q /noack");
    alpha.configure(&route(&beta));
    alpha.start_router();
    assert_eq!(beta.ok("iqr receive q -n 1 --timeout 60s"), "a\n");
}
