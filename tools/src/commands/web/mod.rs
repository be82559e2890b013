//! `iqr web`: Prometheus metrics and a read-only page.

mod charts;
mod http;
mod metrics;
mod page;

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use clap::Parser;
use hyper::body::Bytes;
use iqr::hub::Timestamp;

use crate::failure::{Failure, Outcome, Status, notice};
use crate::output::Output;
use crate::serving::lock;
use crate::syntax::times;
use crate::watch::findings::{self, Finding};
use crate::watch::routers::{Polled, Router};
use crate::watch::{Scope, Watcher};
use crate::{human, report};

const USUAL_PORT: u16 = 9393;

/// Serves Prometheus metrics and a read-only page
#[derive(Parser)]
#[command(after_help = "\
The page is at /, the metrics at /metrics, and everything as JSON at /status.json.
It has no login and no TLS: whoever can connect sees names and figures. It takes no lock, so it
delays no program.")]
pub struct Web {
    /// ADDRESS:PORT, or either alone
    #[arg(long, value_name = "ADDRESS", default_value_t = (Ipv4Addr::LOCALHOST, USUAL_PORT).into(), value_parser = address)]
    listen: SocketAddr,
    /// Answer requests for this host name too; may be repeated [default: localhost and its own address]
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Show the start of each queue's first messages, to whoever can connect
    #[arg(long)]
    bodies: bool,
    /// How often to look; the charts have 300 looks
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = times::interval)]
    interval: Duration,
    #[command(flatten)]
    scope: Scope,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().replacen("localhost", "127.0.0.1", 1);
    let port = text
        .trim_start_matches(':')
        .parse()
        .ok()
        .filter(|_| !text.starts_with("::"));
    let on_loopback = port.map(|port| (Ipv4Addr::LOCALHOST, port).into());
    let at_usual_port = || text.parse().ok().map(|it: IpAddr| (it, USUAL_PORT).into());
    on_loopback
        .or(text.parse().ok())
        .or_else(at_usual_port)
        .ok_or("expected an address and a port, such as 127.0.0.1:9393")
}

/// What the requests share.
struct Site {
    watcher: Mutex<Watcher>,
    routers: Polled,
    /// By path, each with the time of its look.
    rendered: Mutex<HashMap<String, (Timestamp, Bytes)>>,
    hosts: Vec<String>,
    shows_bodies: bool,
    interval: Duration,
    overdue: Duration,
}

/// The last look, for one request.
struct Snapshot<'a> {
    site: &'a Site,
    watcher: MutexGuard<'a, Watcher>,
    routers: Vec<Router>,
}

impl Site {
    fn watcher(&self) -> MutexGuard<'_, Watcher> {
        lock(&self.watcher)
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot {
            site: self,
            watcher: self.watcher(),
            routers: self.routers.latest(),
        }
    }

    /// What grows with the hubs is made once for each look, however many ask for it.
    fn shared(&self, path: &str, render: fn(&Snapshot<'_>) -> String) -> Bytes {
        let snapshot = self.snapshot();
        let mut rendered = lock(&self.rendered);
        rendered.retain(|_, (look, _)| *look == snapshot.watcher.looked_at);
        let make = || (snapshot.watcher.looked_at, render(&snapshot).into());
        rendered.entry(path.into()).or_insert_with(make).1.clone()
    }

    /// While the folder cannot be listed, the time of the last look falls behind, and says so.
    fn keep_looking(&self) -> ! {
        let mut has_failed = false;
        loop {
            thread::sleep(self.interval);
            let failure = self.watcher().look().err();
            if let Some(error) = failure.as_ref().filter(|_| !has_failed) {
                notice(format_args!("iqr web: {error}"));
            }
            has_failed = failure.is_some();
        }
    }
}

impl Snapshot<'_> {
    fn findings(&self) -> Vec<Finding> {
        findings::all(&self.watcher, &self.routers, self.site.overdue)
    }

    fn to_json(&self) -> String {
        let hubs = self.watcher.hubs.iter().map(|hub| match hub.view() {
            Some(view) => report::hub_with_queues(&view.hub, &view.queues),
            None => report::line(&hub.to_json()),
        });
        let findings = self
            .findings()
            .into_iter()
            .map(|it| report::line(&it.to_json()));
        format!(
            "{{\"time\":\"{}\",\n\"routers\":{},\n\"findings\":[{}],\n\"hubs\":[\n{}]}}\n",
            human::exact_time(self.watcher.looked_at),
            report::line(&self.routers.iter().map(Router::to_json).collect()),
            Vec::from_iter(findings).join(",\n"),
            Vec::from_iter(hubs).join(","),
        )
    }
}

pub fn run(web: &Web) -> Outcome {
    let mut watcher = web.scope.watcher()?;
    watcher.look()?;
    let routers = web.scope.routers.find()?;
    let failed = |cause: std::io::Error| {
        let failure = Failure::io(format_args!("listen on {}", web.listen), &cause);
        match cause.kind() {
            std::io::ErrorKind::AddrInUse => Failure {
                status: Status::FullOrInUse,
                ..failure
            }
            .advise("give another port with --listen"),
            _ => failure,
        }
    };
    let listener = TcpListener::bind(web.listen).map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    let site = Arc::new(Site {
        watcher: Mutex::new(watcher),
        routers: Polled::start(routers, web.interval)?,
        rendered: Mutex::default(),
        hosts: web.allow_host.iter().map(|it| http::host_of(it)).collect(),
        shows_bodies: web.bodies,
        interval: web.interval,
        overdue: web.scope.overdue,
    });
    http::start(listener, site.clone()).map_err(failed)?;
    if !address.ip().is_loopback() {
        notice("iqr web: there is no login, so whoever can reach this address sees the page");
    }
    // A service's output may be closed.
    let _ = Output::standard().and_then(|mut it| it.print(&format!("Serving http://{address}/\n")));
    site.keep_looking()
}
