//! `IQR_TEST`.

use crate::site::{Site, assert_shows};

/// `|` parts the answers.
fn answer(site: &Site, answers: &str) -> String {
    std::fs::write(site.path("answers"), answers.replace('|', "\n")).unwrap();
    site.ok("iqr_test <answers")
}

#[test]
fn every_selection_makes_its_call() {
    let site = Site::with_queue("");
    let steps: [(&str, &[&str]); 26] = [
        (
            "2",
            &[
                "14 - Read HMB",
                "-1 = EXIT",
                "STATUS RETURNS: 0 Extended Status: 0",
                "INVALIDPEX",
            ],
        ),
        (
            "1|none",
            &["BADHNAME", "Extended Status: there is no hub NONE"],
        ),
        ("1|", &["Hub name [PLANT]", "SUCCESS"]),
        ("7|new|5||1|", &["ADDED"]),
        ("8||9|||", &["SUCCESS"]),
        ("2||3|", &["Queue name [NEW]", "SUCCESS", "SUCCESS"]),
        ("10", &["NOMESS"]),
        ("5||hello \x1b", &["SUCCESS"]),
        ("14|", &["Message length: 7", "SUCCESS"]),
        (
            "4|",
            &["Sequence number: 1", "Message: hello \\x1b", "SUCCESS"],
        ),
        ("10", &["Sequence number: 1"]),
        (
            "15||10|6|",
            &["SUCCESS", "Message: hello", "SUCCESS", "SUCCESS"],
        ),
        ("11|13", &["Message: IQR_TEST message 1"]),
        (
            "11|10|12",
            &["Message: IQR_TEST message 2", "SUCCESS", "SUCCESS"],
        ),
        ("16||20|", &["9 messages written", "MQDFULL"]),
        ("17||20|1", &["9 messages read and acknowledged", "TIMEOUT"]),
        (
            "18||1300|19||12",
            &[
                "1300 bytes in 3 packets; the test pattern is whole",
                "LASTSEG",
                "SUCCESS",
            ],
        ),
        ("20", &["Queue Connected for Index NEW write", "NEW read"]),
        ("21", &["Container:", "hubs/PLANT"]),
        ("22", &["Region:", "regions/iqr-PLANT"]),
        ("23", &["NEW 0 9", "iqr_test ("]),
        ("24|", &["Queue: NEW on hub PLANT", "Kind: journaled"]),
        ("x|99", &["That is not a number", "Selection Menu"]),
        ("25||10", &["SUCCESS", "NOTCONREAD"]),
        ("9|q", &["SUCCESS"]),
        ("1||1|-1", &["two hubs are attached already"]),
    ];
    let screen = answer(&site, &steps.map(|(answers, _)| answers).join("|"));
    assert_shows(&screen, &steps.map(|(_, shown)| shown).concat());
    assert_eq!(site.hub().queue_names().unwrap(), ["NEW"]);
}

#[test]
fn the_end_of_the_input_does_nothing_more() {
    let site = Site::with_queue("");
    answer(&site, "1||3|q|5|q|");
    assert!(site.bodies("Q").is_empty());
}
