//! A site with a router, on a loopback address that nobody else has.

use std::fmt;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU32, Ordering};

use iqr::hub::{Hub, Outgoing};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::site::{Running, Site, texts, wait_until};

pub struct Host {
    /// Before the site, so that it is killed before its folder goes.
    router: Option<Running>,
    site: Site,
    pub name: &'static str,
    pub address: SocketAddr,
}

pub fn listener() -> TcpListener {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let number =
        (std::process::id() % 8000 + 1) << 11 | (COUNT.fetch_add(1, Ordering::Relaxed) % 2048);
    TcpListener::bind((Ipv4Addr::from(127 << 24 | number), 0)).unwrap()
}

/// An `[OUTGOING]` block for the queue `Q`, which tries again soon.
pub fn route(nodes: impl fmt::Display) -> String {
    format!("[OUTGOING]\nQueueName=Q\nRemoteNode={nodes}\nRetryTimer=30ms\n")
}

pub const INCOMING: &str = "[INCOMING]\nQueueName=Q\n";
pub const POLLED: &str = "[OUTGOING]\nQueueName=Q\n";

pub fn numbers(range: Range<u64>) -> Vec<String> {
    range.map(|number| number.to_string()).collect()
}

impl Host {
    /// With the hub `PLANT`, and in it the queue `Q`.
    pub fn new(name: &'static str, qualifiers: &str) -> Self {
        Self::on(Site::with_queue(qualifiers), name)
    }

    pub fn on(site: Site, name: &'static str) -> Self {
        let address = listener().local_addr().unwrap();
        Self {
            router: None,
            site,
            name,
            address,
        }
    }

    pub fn running(name: &'static str, qualifiers: &str, file: &str) -> Self {
        let mut host = Self::new(name, qualifiers);
        host.configure(file);
        host.start_router();
        host
    }

    /// `rest` goes on under `[GLOBAL]`.
    pub fn configure(&self, rest: &str) {
        let (name, ip, port) = (self.name, self.address.ip(), self.address.port());
        let file = format!("[GLOBAL]\nNode={name}\nListen={ip}\nPort={port}\n{rest}");
        fs::write(self.path("router.ini"), file).unwrap();
    }

    pub fn start_router(&mut self) {
        self.start_router_under("");
    }

    /// `wrapper` must become the router, and not stay its parent.
    pub fn start_router_under(&mut self, wrapper: &str) {
        let before = self.count_in_log("started as");
        let mut router = self
            .site
            .start(&format!("{wrapper} tcpiqr router.ini 2>>log"));
        wait_until(|| {
            assert!(router.0.try_wait().unwrap().is_none(), "{}", self.log());
            self.count_in_log("started as") > before
        });
        self.router = Some(router);
    }

    pub fn process_id(&self) -> u32 {
        self.router.as_ref().unwrap().0.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.process_id() as i32), signal).unwrap();
    }

    pub fn kill_router(&mut self) {
        self.router = None;
    }

    pub fn stop_router(&mut self) {
        self.signal(Signal::SIGTERM);
        assert!(self.router.take().unwrap().0.wait().unwrap().success());
    }

    pub fn reload(&self, rest: &str) {
        let before = self.count_in_log("reloaded");
        self.configure(rest);
        self.signal(Signal::SIGHUP);
        wait_until(|| self.count_in_log("reloaded") > before);
    }

    /// As at a reboot, all that is not journaled goes.
    pub fn reboot(&mut self) {
        self.kill_router();
        Hub::remove_region(&self.location(), "PLANT").unwrap();
        self.start_router();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    pub fn count_in_log(&self, text: &str) -> usize {
        self.log().matches(text).count()
    }

    #[track_caller]
    pub fn await_log(&self, text: &str) {
        wait_until(|| self.log().contains(text));
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.ok("dmprtr router.ini /json")).unwrap()
    }

    /// A node of the first route.
    pub fn node(&self, destination: usize, rank: usize) -> Value {
        self.status()["routes"][0]["destinations"][destination]["nodes"][rank].take()
    }

    #[track_caller]
    pub fn await_state(&self, rank: usize, state: &str) {
        wait_until(|| self.node(0, rank)["state"] == state);
    }

    pub fn write(&self, queue: &str, range: Range<u64>) {
        let hub = self.hub();
        let (writer, mut transaction) = (hub.writer(queue).unwrap(), hub.transaction());
        for body in numbers(range) {
            transaction
                .write(&writer, &Outgoing::new(body.as_bytes()))
                .unwrap();
        }
        transaction.commit().unwrap();
    }

    pub fn depth(&self, queue: &str) -> u64 {
        self.hub().queue_info(queue).unwrap().depth
    }

    #[track_caller]
    pub fn await_depth(&self, queue: &str, depth: u64) {
        let hub = self.hub();
        wait_until(|| hub.queue_info(queue).unwrap().depth == depth);
    }

    pub fn texts(&self, queue: &str) -> Vec<String> {
        texts(&self.hub(), queue)
    }

    /// Waits for as many as there should be.
    #[track_caller]
    pub fn receives(&self, queue: &str, wanted: &[String]) {
        let hub = self.hub();
        wait_until(|| hub.queue_info(queue).unwrap().depth >= wanted.len() as u64);
        assert_eq!(self.texts(queue), wanted);
    }
}

impl Deref for Host {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let last = Vec::from_iter(log.lines().rev().take(25));
            eprintln!(
                "The log of {}, newest first:\n{}",
                self.name,
                last.join("\n")
            );
        }
    }
}
