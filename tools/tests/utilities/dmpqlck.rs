//! `DMPQLCK`.

use crate::mishaps::holder;
use crate::site::{Site, assert_shows};

#[test]
fn it_shows_the_live_connections_on_the_manuals_screens() {
    let site = Site::with_queue("");
    site.ok("iqu /add=idle; iqu /add=earl; qit /id=q x");
    let (hub, reader) = (site.hub(), holder(&site));
    let _writers = ["Q", "Q", "EARL"].map(|queue| hub.writer(queue).unwrap());
    let (theirs, own) = (reader.0.id(), std::process::id());
    let (reading, writing) = (
        format!("READER {theirs:08X} {theirs} dqit"),
        format!("WRITER {own:08X}"),
    );
    let of_q = [
        "3 Connections on queue Q TYPE PID PROCESS NODE",
        &reading,
        &writing,
        &writing,
        "2 Total Writers 1 Total Readers",
    ];
    assert_shows(&site.ok("dmpqlck q"), &of_q);
    let all = site.ok("unset IQRHUB; iqr dmpqlck/all plant");
    assert_shows(
        &all,
        &[
            &["1 Connections on queue EARL", "0 Total Readers"],
            &of_q[..],
        ]
        .concat(),
    );
    assert!(!all.contains("IDLE"));
    assert_shows(
        &site.ok("dmpqlck /hub"),
        &["4 Connections on hub PLANT", "3 Total Writers"],
    );
    assert_eq!(
        site.ok("dmpqlck /hub /total"),
        "3 Total Writers\n1 Total Readers\n"
    );
    let totals = ["QUEUE NAME RdTot WtTot Primary Reader Secondary Reader Q 1 2 dqit"];
    assert_shows(
        &site.ok("unset IQRHUB; dmpqlck /total /hub=plant q"),
        &totals,
    );
    assert_eq!(site.json("dmpqlck q /json")[0]["readers"][0]["pid"], theirs);

    drop(reader);
    assert_shows(&site.ok("dmpqlck q"), &["2 Connections", "0 Total Readers"]);
    site.refuses(3, "dmpqlck none", "no queue named NONE");
    site.refuses(2, "dmpqlck", "give a queue, /ALL or /HUB");
}
