//! A running `iqr web`, and just enough of a client.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Command, Stdio};

use crate::site::{Running, Site, wait_until};

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

pub fn exchange(address: SocketAddr, request: &str) -> Answer {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    let (mut stream, mut head, mut body) = (BufReader::new(stream), String::new(), String::new());
    while !head.ends_with("\r\n\r\n") {
        assert!(stream.read_line(&mut head).unwrap() > 0, "{head}");
    }
    let head = head.to_ascii_lowercase();
    let length = head
        .lines()
        .find_map(|it| it.strip_prefix("content-length:")?.trim().parse().ok());
    stream
        .take(length.unwrap_or(0))
        .read_to_string(&mut body)
        .unwrap();
    let status = head[9..12].parse().unwrap();
    Answer { status, head, body }
}

pub struct Web {
    _running: Running,
    pub address: SocketAddr,
}

impl Web {
    pub fn start(site: &Site, options: &str) -> Self {
        Self::under(site, "", options)
    }

    pub fn under(site: &Site, wrapper: &str, options: &str) -> Self {
        let mut running = site.start(&format!(
            "{wrapper} iqr web --listen 0 --interval 50ms {options}"
        ));
        let mut line = String::new();
        BufReader::new(running.0.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line.split('/').nth(2).unwrap().parse().unwrap();
        Self {
            _running: running,
            address,
        }
    }

    pub fn get(&self, path: &str) -> Answer {
        exchange(
            self.address,
            &format!("GET {path} HTTP/1.1\r\nHost: {}\r\n\r\n", self.address),
        )
    }

    /// Once they have every one of the `parts`. promtool must find no fault with them.
    #[track_caller]
    pub fn metrics_with(&self, parts: &[&str]) -> String {
        let mut metrics = String::new();
        wait_until(|| {
            metrics = self.get("/metrics").body;
            parts.iter().all(|part| metrics.contains(part))
        });
        let mut check = promtool()
            .args(["check", "metrics"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        check
            .stdin
            .take()
            .unwrap()
            .write_all(metrics.as_bytes())
            .unwrap();
        assert!(check.wait().unwrap().success(), "{metrics}");
        metrics
    }
}

/// `make test` unpacks it if the machine has none.
pub fn promtool() -> Command {
    crate::site::unpacked("promtool")
}
