use std::fs;

use crate::site::Site;

#[test]
fn the_argument_is_written_byte_for_byte() {
    let site = Site::with_queue("");
    site.ok(
        r#"qit /id=q '"Mixed Case"'; qit /id=q ''; qit /id=q "$(printf '\377/time')"
               qit '/var/log/x' /id=q; qit /id=q -- /time"#,
    );
    let expected = [
        &b"\"Mixed Case\""[..],
        b"",
        b"\xff/time",
        b"/var/log/x",
        b"/time",
    ];
    assert_eq!(site.bodies("Q"), expected);
}

#[test]
fn a_file_or_standard_input_is_one_message() {
    let site = Site::with_queue("");
    let data: Vec<u8> = (0..=255).collect();
    fs::write(site.path("data"), &data).unwrap();
    site.ok(
        r#"qit /id=q /datafile "$PWD/data"; qit /id=q/datafile="$PWD/data"
               qit --datafile data --id q; cat data | qit /id=q /datafile -"#,
    );
    assert_eq!(site.bodies("Q"), vec![data; 4]);
    site.refuses(1, "qit /id=q /datafile absent", "cannot read absent");
    site.refuses(1, "qit /id=q /datafile bin", "directory");
    site.refuses(2, "qit /id=q /datafile=data text", "both");
}

#[test]
fn too_much_input_is_refused_and_nothing_is_written() {
    let site = Site::with_queue("/lngmax=10");
    site.ok("qit /id=q 1234567890; truncate -s 100G huge");
    for command in [
        "qit /id=q 12345678901",
        "qit /id=q /time 123",
        "qit /id=q /datafile /dev/zero",
        "qit /id=q /datafile huge",
        "yes | qit /id=q /datafile -",
    ] {
        site.refuses(1, command, "-INVUSERBUF, ");
    }
    assert_eq!(site.bodies("Q"), [b"1234567890"]);
}

#[test]
fn a_full_queue_has_its_own_status() {
    let site = Site::with_queue("/cntmax=1");
    site.refuses(5, "qit /id=q one; qit /id=q two", "-MQDFULL, ");
    assert_eq!(site.bodies("Q"), [b"one"]);
}

#[test]
fn a_message_that_no_reader_awaits_is_reported() {
    let site = Site::with_queue("/reader");
    site.refuses(0, "qit /id=q one", "discarded");
    assert_eq!(site.hub().queue_info("Q").unwrap().lost, 1);
}

#[test]
fn parse_builds_binary_data() {
    let site = Site::with_queue("");
    let cases: [(&str, &[u8]); 9] = [
        ("'!OB17 !XB1f !ZB-1'", &[0o17, 0x1f, 0xff]),
        ("'!OW777!XWABCD!zw513'", &[0xff, 1, 0xcd, 0xab, 1, 2]),
        (
            "'!OL1 !XLFFFFFFFE !ZL-2'",
            &[1, 0, 0, 0, 254, 255, 255, 255, 254, 255, 255, 255],
        ),
        ("'!ZQ258'", &[2, 1, 0, 0, 0, 0, 0, 0]),
        (
            "'!F1.5 !D-2D0'",
            &[0, 0, 0xc0, 0x3f, 0, 0, 0, 0, 0, 0, 0, 0xc0],
        ),
        ("'id !ZB7 ok!!'", b"id \x07ok!"),
        ("'!4AFab !ACxy !AZz'", b"ab  \x02xyz\0"),
        ("/delimiter=, '!ASa b,!ZB1,2'", b"a b\x012"),
        ("/datafile=file", b"\x01\x02"),
    ];
    std::fs::write(site.path("file"), "\u{feff}!ZB1  \r\n \r\n!ZB2\r\n").unwrap();
    for (arguments, _) in cases {
        site.ok(&format!("qit /id=q /parse {arguments}"));
    }
    for (data, complaint) in [
        ("!ZB256", "!ZB256: it does not fit 8 bits"),
        ("!OW8", "expected an octal number"),
        ("!ZL", "expected a decimal number"),
        ("!F1e99", "a number in range"),
        ("!2ASabc", "it takes 3 bytes"),
        ("hello!", "write !! for an exclamation mark"),
    ] {
        site.refuses(2, &format!("qit /id=q /parse '{data}'"), complaint);
    }
    site.refuses(2, "qit /id=q /parse /delimiter=! x", "without a !");
    site.refuses(1, "qit /id=q /parse '!9000AS'", "8192");
    assert_eq!(site.bodies("Q"), cases.map(|(_, bytes)| bytes));
}
