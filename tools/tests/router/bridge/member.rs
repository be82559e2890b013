//! A host whose hub has a bridge.

use std::fs;
use std::ops::Deref;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::host::Host;
use crate::site::{Running, Site, wait_until};

pub const OUT: &str = "[OUTGOING]\nQueueName=Q\n";
pub const IN: &str = "[INCOMING]\nQueueName=Q\n";

pub struct Member {
    /// Before the host, so that it is killed before its folder goes.
    bridge: Option<Running>,
    host: Host,
}

impl Member {
    /// With the journaled queue `Q`, which has no limit.
    pub fn new(name: &'static str) -> Self {
        Self::with_queue(name, "--journaled --max-messages 0")
    }

    pub fn with_queue(name: &'static str, options: &str) -> Self {
        let member = Self::on(Host::on(Site::in_memory(), name));
        member.ok(&format!("iqr create; iqr add Q {options}"));
        member
    }

    pub fn on(host: Host) -> Self {
        Self { bridge: None, host }
    }

    /// `rest` goes on under `[GLOBAL]`.
    pub fn configure(&self, rest: &str) {
        fs::write(
            self.path("bridge.ini"),
            format!("[GLOBAL]\nNode={}\n{rest}", self.name),
        )
        .unwrap();
    }

    pub fn bridged(mut self, rest: &str) -> Self {
        self.configure(rest);
        self.start_bridge();
        self
    }

    pub fn start_bridge(&mut self) {
        let before = self.count_in_log("started as");
        let mut bridge = self.start("iqr bridge bridge.ini 2>>log");
        wait_until(|| {
            assert!(bridge.0.try_wait().unwrap().is_none(), "{}", self.log());
            self.count_in_log("started as") > before
        });
        self.bridge = Some(bridge);
    }

    pub fn signal(&self, signal: Signal) {
        kill(
            Pid::from_raw(self.bridge.as_ref().unwrap().0.id() as i32),
            signal,
        )
        .unwrap();
    }

    pub fn kill_bridge(&mut self) {
        self.bridge = None;
    }

    pub fn stop_bridge(&mut self) {
        self.signal(Signal::SIGTERM);
        assert!(self.bridge.take().unwrap().0.wait().unwrap().success());
    }

    pub fn reload(&self, rest: &str) {
        let before = self.count_in_log("reloaded");
        self.configure(rest);
        self.signal(Signal::SIGHUP);
        wait_until(|| self.count_in_log("reloaded") > before);
    }

    /// Waits until the lane is in that state, and gives the cause.
    #[track_caller]
    pub fn await_lane(&self, title: &str, state: &str) -> String {
        let mut cause = None;
        wait_until(|| {
            let lanes: Value = self
                .ok("iqr bridge bridge.ini --status --json || true")
                .parse()
                .unwrap_or_default();
            let mut lanes = lanes.as_array().into_iter().flatten();
            let lane = lanes.find(|lane| lane["lane"] == title && lane["state"] == state);
            cause = lane.map(|lane| lane["cause"].as_str().unwrap().to_owned());
            cause.is_some()
        });
        cause.unwrap()
    }
}

impl Deref for Member {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}
