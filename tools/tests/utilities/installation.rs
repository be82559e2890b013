use std::fs;

use crate::site::{Site, assert_shows};

const CHECK: &str = concat!(
    "bash '",
    env!("CARGO_MANIFEST_DIR"),
    "/../scripts/installation-check.sh'"
);

#[test]
fn the_installation_check_gives_the_manuals_screens_and_leaves_nothing() {
    let site = Site::empty();
    let screen = site.ok(CHECK);

    let mut expected = vec![
        "HUB information for: TEST_HUB on ".to_owned(),
        ":: HUB Operational since ".into(),
        " Up for 0 00:".into(),
        "Location Size Free Blk Write Cntr Read Cntr Act Queues Container ".into(),
        " 0 0 0 Region ".into(),
        " 6 0 2 Queue Name Flags CurMsg MaxMsg Last Wrt Last Ack CumTran".into(),
        "TESTMID1 .......V 2 2 ".into(),
        "TESTMID2 ........ 2 20 ".into(),
        " 00:00:00 0:00:00".into(),
    ];
    for sequences in [[3, 4], [1, 2]] {
        for sequence in sequences {
            expected.push(format!(
                "Header follows: Source node name: Destination node name: Message type: 0 \
                 Sequence number: {sequence} Message length: 21 On Queue time: "
            ));
            expected.push("Total on queue time: 0 days and 00:".into());
            expected.push(format!(
                "MESSAGE FOLLOWS --------- this is test message{sequence}"
            ));
        }
        expected.push(
            "End of message queue reached. \
             %IQRSRV-W-NOMESS, No message for the specified message queue"
                .into(),
        );
    }
    assert_shows(
        &screen,
        &expected.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    for folder in ["hubs", "regions"] {
        assert_eq!(fs::read_dir(site.path(folder)).unwrap().count(), 0);
    }
}

#[test]
fn the_installation_check_spares_a_hub_that_has_its_name() {
    let site = Site::empty();
    site.ok("iqu /create test_hub");
    site.refuses(1, CHECK, "TEST_HUB");
    assert_eq!(site.location().hubs().unwrap(), ["TEST_HUB"]);
}
