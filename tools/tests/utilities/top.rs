//! `iqr top`.

use std::fs::File;
use std::io::Read;

use iqr::hub::QueueConfig;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::mishaps::{CONTROLS, HOSTILE, stall};
use crate::site::{Running, Site, wait_until};
use crate::terminal::Terminal;

const LEAVES_ITS_SCREEN: &str = "\x1b[?1049l";

#[test]
fn it_follows_the_hub_and_the_keys() {
    let site = Site::with_queue("/descrp=Orders");
    site.ok("iqr add alpha; iqr send q a b c");
    let mut top = Terminal::start(&site, "iqr top --interval 100ms");
    top.await_text("PLANT: 2 queues, 3 messages");
    top.await_screen(|it| it.contains("Readers\nALPHA 0 0 0 0 - 0 -\nQ 3 0 0 0 "));
    site.ok("iqr send q d e f");
    top.press("j");
    top.await_screen(|it| {
        it.contains("Q (memory) Orders")
            && it.contains("Messages, up to 6")
            && !it.contains("In/s, up to 0 ")
    });
    top.press("s");
    top.await_screen(|it| {
        it.contains("Readers\nQ 6") && it.contains("by depth") && it.contains("Q (memory)")
    });
    top.press("/alq\x7f\r");
    top.await_screen(|it| it.contains("Readers\nALPHA") && !it.contains("\nQ 6"));

    let _stalled = stall(&site);
    top.await_text("is stopped, and holds the readers' lock of queue Q");
    top.press("q");
    let (status, bytes) = top.end();
    assert!(status == Some(0) && bytes.contains(LEAVES_ITS_SCREEN));
    site.refuses(2, "iqr top", "needs a terminal");
}

#[test]
fn it_fits_any_terminal_and_any_name_and_leaves_it_as_it_was() {
    let site = Site::with_queue("");
    let config = QueueConfig {
        description: CONTROLS.into(),
        ..QueueConfig::default()
    };
    site.hub().add_queue(&HOSTILE.repeat(5), &config).unwrap();
    site.ok("iqr create other; seq 60 | sed 's/.*/IQU\\/ADD=R&/' | iqu @-");
    for size in [(24, 80), (50, 400), (8, 30), (2, 3)] {
        let mut top = Terminal::of_size(&site, "iqr top --interval 50ms", size);
        top.await_text("IQ");
        if size.0 > 20 {
            top.await_text("OTHER: not installed");
            top.press("\x1b[F");
            top.await_text("PLANT/R9 0");
        }
        kill(Pid::from_raw(top.running.0.id() as i32), Signal::SIGTERM).unwrap();
        let (status, bytes) = top.end();
        assert!(
            status == Some(0) && bytes.contains(LEAVES_ITS_SCREEN),
            "{size:?}: {bytes}"
        );
        assert!(!bytes.contains(['\x07', '\u{9b}', '\u{202e}']));
    }
}

#[test]
fn it_ends_with_its_terminal_even_without_a_signal() {
    let (site, pty) = (Site::with_queue(""), crate::terminal::pair((24, 80)));
    let mut shell = site.shell("exec setsid iqr top");
    let mut top = Running(
        shell
            .stdin(pty.slave.try_clone().unwrap())
            .stdout(pty.slave)
            .spawn()
            .unwrap(),
    );
    File::from(pty.master).read_exact(&mut [0; 40]).unwrap();
    wait_until(|| top.0.try_wait().unwrap().is_some());
}
