//! A command on a real terminal, and what a person would see there.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::pty::{OpenptyResult, Winsize, openpty};

use crate::site::{Running, Site};

pub struct Terminal {
    pub running: Running,
    keyboard: File,
    output: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
    size: (u16, u16),
}

pub fn pair((rows, columns): (u16, u16)) -> OpenptyResult {
    let window = Winsize {
        ws_row: rows,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    let pty = openpty(&window, None).unwrap();
    for end in [&pty.master, &pty.slave] {
        fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
    }
    pty
}

impl Terminal {
    pub fn start(site: &Site, command: &str) -> Self {
        Self::of_size(site, command, (24, 100))
    }

    pub fn of_size(site: &Site, command: &str, size: (u16, u16)) -> Self {
        let pty = pair(size);
        let end = || pty.slave.try_clone().unwrap();
        // Tests that run in the background inherit an ignored SIGINT.
        let start = "exec env --default-signal=INT setsid --ctty";
        let mut shell = site.shell(&format!("{start} {command}"));
        let child = shell.stdin(end()).stdout(end()).stderr(end()).spawn();
        let (keyboard, output) = (File::from(pty.master), Arc::<Mutex<Vec<u8>>>::default());
        let (mut screen, kept) = (keyboard.try_clone().unwrap(), output.clone());
        let reader = thread::spawn(move || {
            let mut piece = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut piece) {
                kept.lock().unwrap().extend(&piece[..count]);
            }
        });
        Self {
            running: Running(child.unwrap()),
            keyboard,
            output,
            reader,
            size,
        }
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// With runs of blanks as one.
    pub fn screen(&self) -> String {
        let [rows, columns] = [self.size.0, self.size.1].map(|it| it.try_into().unwrap());
        let mut parser = vt100::Parser::new(rows, columns, 0);
        parser.process(&self.output.lock().unwrap());
        let squeezed = |row: String| Vec::from_iter(row.split_whitespace()).join(" ") + "\n";
        parser.screen().rows(0, self.size.1).map(squeezed).collect()
    }

    #[track_caller]
    pub fn await_screen(&self, is_awaited: impl Fn(&str) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_awaited(&self.screen()) {
            assert!(
                Instant::now() < deadline,
                "it never came:\n{}",
                self.screen()
            );
            thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        self.await_screen(|screen| screen.contains(text));
    }

    /// Its exit code, and every byte that it sent.
    pub fn end(mut self) -> (Option<i32>, String) {
        let status = self.running.0.wait().unwrap();
        self.reader.join().unwrap();
        let output = self.output.lock().unwrap();
        (status.code(), String::from_utf8_lossy(&output).into())
    }
}
