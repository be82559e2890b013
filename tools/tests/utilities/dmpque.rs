use crate::site::{Site, assert_shows, wait_until};
use crate::terminal::Terminal;

#[test]
fn full_shows_flags_losses_targets_and_readers() {
    let site = Site::with_queue("/jrn/vol/dual/expire=5/cntmax=1/descrp='Coil data'");
    site.ok("iqu /add=r/reader/noack/cntmax=7; iqu /add=s '/replicate=(q,r)'");
    site.ok("qit /id=q one; qit /id=q two");
    let _reader = site.start("dqit /id=r /wait");
    wait_until(|| !site.hub().queue_info("R").unwrap().connections.is_empty());
    let _writer = site.hub().writer("Q").unwrap();
    site.ok("iqu /delete=q");
    assert_shows(
        &site.ok("dmpque plant/full"),
        &[
            "Act Queues Last Update",
            "Queue Name Flags CurMsg MaxMsg LostCnt Last Wrt Last Rd Last Ack Last Trans CumTran \
             Primary Reader Secondary Reader",
            "Q XJ.T..2V 1 1 1 ",
            "Coil data",
            "R ....WA.. 0 7 0 00:00:00 00:00:00 00:00:00 0:00.00 0:00:00 dqit",
            "S ..R..... Replicate to: Q, R",
        ],
    );
}

#[test]
fn the_brief_screen_fits_80_columns() {
    let site = Site::with_queue("");
    site.ok("iqu /add=sixteen_letters_ /cntmax=9999999");
    let screen = site.ok("dmpque /full /brief");
    assert_shows(&screen, &["SIXTEEN_LETTERS_"]);
    // The first line's length depends on the host's name.
    assert!(
        screen.lines().skip(1).all(|line| line.len() <= 80),
        "{screen}"
    );
}

#[test]
fn filters_choose_queues() {
    let site = Site::empty();
    site.ok(
        "iqu /create; for q in idle drained one two; do iqu /add=$q; done
             for q in drained one two two; do qit /id=$q m; done; dqit /id=drained",
    );
    for (filter, expected) in [
        ("", "DRAINED IDLE ONE TWO"),
        ("/active", "DRAINED ONE TWO"),
        ("/count=1", "ONE TWO"),
        ("--count 2 --active", "TWO"),
        ("'/since=9-aug-1995 13:32:42'", "DRAINED ONE TWO"),
        ("/since=1-JAN-2400", ""),
    ] {
        let screen = site.ok(&format!("dmpque {filter}"));
        let rows = screen
            .lines()
            .skip_while(|line| !line.starts_with("Queue Name"))
            .skip(1);
        let names: Vec<_> = rows.filter_map(|row| row.split(' ').next()).collect();
        assert_eq!(names.join(" "), expected, "{filter}");
    }
    site.refuses(2, "dmpque /since=31-FEB-2020", "31-FEB-2020");
    site.refuses(2, "dmpque --since 01/02/2024", "01/02/2024");
}

#[test]
fn descriptions_and_process_names_are_shown_safely() {
    let site = Site::with_queue("--descrp 'a\x1b[2J\nb'");
    site.ok("ln -s iqr 'bin/e\x1b[H'");
    let _reader = site.start("'e\x1b[H' dqit /id=q /wait");
    wait_until(|| !site.hub().queue_info("Q").unwrap().connections.is_empty());
    let screen = site.ok("dmpque /full");
    assert_shows(&screen, &[r"a\x1b[2J\x0ab"]);
    assert!(!screen.contains('\x1b'));
}

#[test]
fn monitor_follows_the_hub_and_never_keeps_it_in_use() {
    let site = Site::with_queue("");
    let mut terminal = Terminal::start(&site, "dmpque /monitor=0.05");
    terminal.await_text("Q ........ 0 0");
    site.ok("qit /id=q x; for n in $(seq 30); do iqu /add=r$n; done");
    terminal.await_screen(|it| it.starts_with("HUB information") && it.contains("Q ........ 1 0"));
    terminal.await_text("... and 17 more lines");
    site.ok("iqu /remove");
    terminal.await_text("Hub PLANT is not installed");
    terminal.press("\x03");
    assert_eq!(terminal.end().0, None);

    let piped = site.ok("iqu /install; dmpque /monitor=0.05 /count=9 | head -20");
    assert!(piped.matches("HUB information").count() > 1 && !piped.contains('\x1b'));
}
