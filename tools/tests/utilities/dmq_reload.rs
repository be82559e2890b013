//! What `iqr dmq load` does to a group that is already there.

use std::fs;

use iqr::hub::QueueConfig;

use crate::site::{Site, assert_shows, texts};

/// A file of the `queues`, with commas between them.
fn table(queues: &str) -> String {
    format!("%QCT\n{}\n%EOS\n", queues.replace(", ", "\n"))
}

/// The bodies on the queue with that number.
fn bodies(site: &Site, number: u16) -> Vec<String> {
    let group = site.group();
    let queue = group.queue(number).unwrap().unwrap().hub_queue;
    texts(&group.hub, &queue)
}

fn hub_names(site: &Site) -> Vec<String> {
    let queues = site.group().queues().unwrap().into_iter();
    queues.map(|queue| queue.hub_queue).collect()
}

#[test]
fn hub_names_avoid_each_other_and_the_librarys() {
    let site = Site::empty();
    let file =
        table("a 1, A 2, Q9 3, Q4 4, SAF_X 5, DMQ_LOADER 6, saf_y 7, DEAD_LETTERS 8, LOST 96");
    site.load(0, &file);
    let expected = [
        "A",
        "Q2",
        "Q3",
        "Q4",
        "Q5",
        "Q6",
        "Q7",
        "Q8",
        "DEAD_LETTERS",
    ];
    assert_eq!(hub_names(&site), expected);
    assert_eq!(site.load(0, &file).0.lines().count(), 1);
    assert_eq!(hub_names(&site), expected);
}

#[test]
fn quotas_change_under_a_reader_and_other_settings_stay() {
    let site = Site::empty();
    site.in_group("iqu /create; iqu /add=a /jrn /lngmax=77; for m in 1 2 3; do qit /id=a $m; done");
    let _reader = site.group().hub.reader("A").unwrap();
    assert_shows(&site.load(0, table("A 1")).0, &["added; keeps 3 messages"]);
    assert_shows(&site.load(0, table("A 1 500 2")).0, &["1 A: changed"]);
    let config = site.group().hub.queue_info("A").unwrap().config;
    assert_eq!((config.max_bytes, config.max_messages), (500, 2));
    assert_eq!((config.journaled, config.max_message_bytes), (true, 77));
    assert_eq!(bodies(&site, 1), ["1", "2", "3"]);
    let attached = format!("({})", std::process::id());
    assert_shows(&site.in_group("iqr dmq show"), &["2 500 3", &attached]);
}

#[test]
fn messages_follow_the_name_or_else_the_number() {
    let site = Site::empty();
    site.load(0, table("A 1, B 2, C 3, A_NAME_TOO_LONG_FOR_A_HUB 4"));
    site.in_group("for q in a b c q4; do qit /id=$q $q; done");
    let file = table("A 2, B 1, D 3, A_NAME_TOO_LONG_FOR_A_HUB 5, ANOTHER_NAME_THAT_IS_LONG 4");
    let (out, _) = site.load(0, &file);
    assert_shows(
        &out,
        &["2 A: renumbered from 1", "3 D: renamed from C; hub queue C"],
    );
    let found = [1, 2, 3, 4, 5].map(|number| bodies(&site, number).concat());
    assert_eq!(found, ["b", "a", "c", "", "q4"]);
    assert_eq!(site.group().name(b"C").unwrap(), None);
    assert_eq!(site.load(0, &file).0.lines().count(), 1);
    assert_eq!(hub_names(&site), ["B", "A", "C", "Q4_2", "Q4"]);
}

#[test]
fn a_queue_that_leaves_the_file_keeps_its_messages_for_its_return() {
    let site = Site::empty();
    site.load(0, table("A 1, A_NAME_TOO_LONG_FOR_A_HUB 2, C 3"));
    site.in_group("qit /id=a one; qit /id=q2 two");
    let (out, _) = site.load(0, table("C 3"));
    assert_shows(
        &out,
        &["1 A: not in the file; hub queue A stays, with 1 message"],
    );
    assert_eq!(hub_names(&site), ["C"]);
    site.load(0, table("A_STRANGER_WITH_A_LONG_NAME 2"));
    site.load(
        0,
        table("A_STRANGER_WITH_A_LONG_NAME 2, A 8, A_NAME_TOO_LONG_FOR_A_HUB 9"),
    );
    let found = [2, 8, 9].map(|number| bodies(&site, number).concat());
    assert_eq!(found, ["", "one", "two"]);
}

#[test]
fn a_number_in_use_does_not_change_hands() {
    let site = Site::empty();
    site.load(0, table("A 1"));
    let hub = site.group().hub;
    let temporary = QueueConfig {
        temporary: true,
        ..QueueConfig::default()
    };
    hub.add_queue("Q200", &temporary).unwrap();
    let _readers = ["A", "Q200"].map(|queue| hub.reader(queue).unwrap());
    let before = site.in_group("iqr dmq show");
    assert_shows(&before, &["200 - Q200 temporary"]);
    let (_, err) = site.load(5, table("NEW 3, A 2"));
    assert_shows(&err, &["A cannot go from number 1 to 2 while process"]);
    let raised = format!("%PROFILE\nFIRST_TEMP_QUEUE 300\n{}", table("A 1, B 200"));
    assert_shows(&site.load(5, raised).1, &["B cannot have number 200"]);
    assert_eq!(site.in_group("iqr dmq show"), before);
    assert_eq!(hub.queues().unwrap().len(), 2);
}

#[test]
fn a_check_or_a_refused_file_changes_nothing() {
    let site = Site::empty();
    fs::write(site.path("next"), table("B 1 . 5, C 2")).unwrap();
    let check = || site.in_group("iqr dmq load --check next");
    assert_shows(&check(), &["1 B: added", "Would load"]);
    assert!(site.location().hubs().unwrap().is_empty());
    site.load(0, table("A 1"));
    let before = site.in_group("iqr dmq show");
    assert_shows(&check(), &["1 B: renamed from A", "2 C: added"]);
    site.load(1, table("A 1 . 5, C x"));
    assert_eq!(site.in_group("iqr dmq show"), before);
    assert_eq!(site.group().hub.queues().unwrap().len(), 1);
}

#[test]
fn loading_again_finishes_what_a_full_hub_cut_short() {
    let site = Site::empty();
    site.in_group("iqu /create /regmaxmqd=3; iqu /add=spare");
    site.load(0, table("A 1"));
    site.in_group("qit /id=a one");
    let file = table("A 4, B 2, C 3");
    site.load(5, &file);
    assert_eq!(
        (hub_names(&site), bodies(&site, 1)),
        (vec!["A".into()], vec!["one".into()])
    );
    site.in_group("iqu /delete=spare; iqr dmq load file; iqu /delete=b");
    assert_shows(&site.in_group("iqr dmq show"), &["2 B B", "missing"]);
    site.load(0, &file);
    let found = [2, 3, 4].map(|number| bodies(&site, number).concat());
    assert_eq!(found, ["", "", "one"]);
}

#[test]
fn of_loads_at_once_one_wins_whole() {
    let site = Site::empty();
    for file in 1..=4 {
        let queues = Vec::from_iter((0..5).map(|n| format!("F{file}_{n} {file}{n}")));
        fs::write(site.path(file.to_string()), table(&queues.join(", "))).unwrap();
    }
    site.in_group("echo 1 2 3 4 | xargs -n 1 -P 4 iqr dmq load");
    let names = hub_names(&site);
    assert!(names.len() == 5 && names.iter().all(|name| name[..2] == names[0][..2]));
}
