//! NATS servers of a test's own, and a client that stands for a site's new services.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Stdio;
use std::time::Duration;

use async_nats::{Client, ConnectOptions, HeaderMap, Request};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::StreamExt;
use futures_util::stream::select;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use crate::host::listener;
use crate::site::{Running, unpacked, wait_until};

pub struct Servers {
    /// Before the folder, so that they are killed before it goes.
    processes: Vec<Option<Running>>,
    folder: TempDir,
    pub addresses: Vec<SocketAddr>,
}

impl Servers {
    pub fn one() -> Self {
        Self::start(1, "")
    }

    pub fn free_address() -> SocketAddr {
        listener().local_addr().unwrap()
    }

    pub fn start(count: usize, settings: &str) -> Self {
        Self::at(
            &Vec::from_iter((0..count).map(|_| Self::free_address())),
            settings,
        )
    }

    /// `settings` go in each one's file. Several form a cluster, which has a leader on return.
    pub fn at(addresses: &[SocketAddr], settings: &str) -> Self {
        let count = addresses.len();
        let mut servers = Self {
            processes: Vec::from_iter((0..count).map(|_| None)),
            folder: TempDir::new_in("/dev/shm").unwrap(),
            addresses: addresses.into(),
        };
        let routes = Vec::from_iter((0..count).map(|_| Self::free_address()));
        let urls = Vec::from_iter(routes.iter().map(|route| format!("nats://{route}"))).join(", ");
        for (number, route) in routes.iter().enumerate() {
            let mut file = format!(
                "server_name: n{number}\nlisten: \"{}\"\njetstream {{ store_dir: n{number}, max_file_store: 1G }}\n{settings}\n",
                servers.addresses[number]
            );
            if count > 1 {
                file +=
                    &format!("cluster {{ name: plant, listen: \"{route}\", routes: [{urls}] }}\n");
            }
            fs::write(servers.folder.path().join(format!("{number}.conf")), file).unwrap();
            servers.revive(number);
        }
        if count > 1 {
            wait_until(|| servers.try_call("INFO", Value::Null).is_some());
        }
        servers
    }

    pub fn kill(&mut self, number: usize) {
        self.processes[number] = None;
    }

    pub fn revive(&mut self, number: usize) {
        let mut command = unpacked("nats-server");
        command
            .args([
                "-c",
                &format!("{number}.conf"),
                "-l",
                &format!("{number}.log"),
            ])
            .current_dir(self.folder.path())
            .stdin(Stdio::null());
        let mut server = Running(command.spawn().unwrap());
        wait_until(|| {
            assert!(
                server.0.try_wait().unwrap().is_none(),
                "nats-server has ended"
            );
            TcpStream::connect(self.addresses[number]).is_ok()
        });
        self.processes[number] = Some(server);
    }

    /// For a bridge's file.
    pub fn line(&self) -> String {
        let addresses = Vec::from_iter(self.addresses.iter().map(SocketAddr::to_string));
        format!("Servers={}\n", addresses.join(", "))
    }

    fn connect(&self) -> (Runtime, Client) {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let addresses = Vec::from_iter(self.addresses.iter().map(SocketAddr::to_string));
        let options = ConnectOptions::new().ignore_discovered_servers();
        let client = runtime.block_on(options.connect(addresses)).unwrap();
        (runtime, client)
    }

    pub fn has_release(&self, major: i64, minor: i64, patch: i64) -> bool {
        self.connect().1.is_server_compatible(major, minor, patch)
    }

    /// `None` for no answer, or an error.
    pub fn try_call(&self, call: &str, request: Value) -> Option<Value> {
        let (runtime, client) = self.connect();
        let payload = if request.is_null() {
            String::new()
        } else {
            request.to_string()
        };
        let request = Request::new()
            .payload(payload.into())
            .timeout(Some(Duration::from_millis(500)));
        let answer = runtime.block_on(client.send_request(format!("$JS.API.{call}"), request));
        let answer: Value = serde_json::from_slice(&answer.ok()?.payload).unwrap();
        Some(answer).filter(|answer| answer["error"].is_null())
    }

    /// Until it succeeds.
    #[track_caller]
    pub fn call(&self, call: &str, request: Value) -> Value {
        let mut answer = None;
        wait_until(|| {
            answer = self.try_call(call, request.clone());
            answer.is_some()
        });
        answer.unwrap()
    }

    pub fn make_stream(&self, config: Value) {
        self.call(
            &format!("STREAM.CREATE.{}", config["name"].as_str().unwrap()),
            config,
        );
    }

    pub fn make_consumer(&self, stream: &str, config: Value) {
        let call = format!(
            "CONSUMER.DURABLE.CREATE.{stream}.{}",
            config["durable_name"].as_str().unwrap()
        );
        self.call(&call, json!({"stream_name": stream, "config": config}));
    }

    #[track_caller]
    pub fn stream(&self, name: &str) -> Value {
        self.call(&format!("STREAM.INFO.{name}"), Value::Null)
    }

    #[track_caller]
    pub fn await_messages(&self, stream: &str, count: u64) {
        wait_until(|| self.stream(stream)["state"]["messages"] == count);
    }

    /// The number of the server that leads a stream, or a consumer such as `STREAM.NAME`.
    pub fn leader(&self, of: &str) -> usize {
        let (kind, mut leader) = (
            if of.contains('.') {
                "CONSUMER"
            } else {
                "STREAM"
            },
            None,
        );
        wait_until(|| {
            let info = self.call(&format!("{kind}.INFO.{of}"), Value::Null);
            leader = info["cluster"]["leader"]
                .as_str()
                .and_then(|name| name.strip_prefix('n')?.parse().ok());
            leader.is_some()
        });
        leader.unwrap()
    }

    /// In nanoseconds.
    pub fn time_of(&self, stream: &str, sequence: u64) -> u64 {
        let answer = self.call(
            &format!("STREAM.MSG.GET.{stream}"),
            json!({"seq": sequence}),
        );
        let time = humantime::parse_rfc3339(answer["message"]["time"].as_str().unwrap());
        time.unwrap()
            .duration_since(std::time::UNIX_EPOCH)
            .unwrap()
            .as_nanos() as u64
    }

    /// A message's header lines, sorted, and its body.
    pub fn message(&self, stream: &str, sequence: u64) -> (Vec<String>, Vec<u8>) {
        let answer = self.call(
            &format!("STREAM.MSG.GET.{stream}"),
            json!({"seq": sequence}),
        );
        let bytes = |key: &str| {
            BASE64_STANDARD
                .decode(answer["message"][key].as_str().unwrap_or(""))
                .unwrap()
        };
        let block = String::from_utf8(bytes("hdrs")).unwrap();
        let mut lines = Vec::from_iter(
            block
                .lines()
                .skip(1)
                .filter(|it| !it.is_empty())
                .map(String::from),
        );
        lines.sort();
        (lines, bytes("data"))
    }

    /// From a consumer such as `STREAM.NAME`, with no acknowledgement.
    pub fn pull_and_drop(&self, consumer: &str, count: usize) {
        let (runtime, client) = self.connect();
        runtime.block_on(async {
            let (inbox, next) = (
                client.new_inbox(),
                format!("$JS.API.CONSUMER.MSG.NEXT.{consumer}"),
            );
            let messages = client.subscribe(inbox.clone()).await.unwrap();
            client
                .publish_with_reply(next, inbox, count.to_string().into())
                .await
                .unwrap();
            assert_eq!(messages.take(count).count().await, count);
        });
    }

    /// Stands in for a JetStream of the domain `mock`, and for its subjects.
    pub fn answer_until_none(&self, mut answer: impl FnMut(&str) -> Option<Value>) {
        let (runtime, client) = self.connect();
        runtime.block_on(async {
            let subscribe = async |subject: &'static str| client.subscribe(subject).await.unwrap();
            let mut requests = select(subscribe("iqr.>").await, subscribe("$JS.mock.>").await);
            loop {
                let request = timeout(Duration::from_secs(60), requests.next()).await;
                let request = request.expect("no request has come").unwrap();
                let Some(value) = answer(&request.subject) else {
                    break;
                };
                client
                    .publish(request.reply.unwrap(), value.to_string().into())
                    .await
                    .unwrap();
            }
        });
    }

    /// With a header line that the client would refuse to send.
    pub fn publish_raw(&self, subject: &str, line: &[u8], body: &str) {
        let block = [b"NATS/1.0\r\n", line, b"\r\n\r\n"].concat();
        let (bytes, all) = (block.len(), block.len() + body.len());
        let head = format!("CONNECT {{\"headers\":true}}\r\nHPUB {subject} {bytes} {all}\r\n");
        let mut socket = TcpStream::connect(self.addresses[0]).unwrap();
        socket
            .write_all(&[head.as_bytes(), &block, body.as_bytes(), b"\r\nPING\r\n"].concat())
            .unwrap();
        assert!(
            BufReader::new(socket)
                .lines()
                .any(|line| line.unwrap() == "PONG")
        );
    }

    /// Returns when the stream has each.
    pub fn publish(&self, subject: &str, headers: &[(&str, &str)], bodies: &[String]) {
        let ((runtime, client), mut map) = (self.connect(), HeaderMap::new());
        headers
            .iter()
            .for_each(|(name, value)| map.insert(*name, *value));
        for body in bodies {
            let request =
                client.request_with_headers(subject.to_owned(), map.clone(), body.clone().into());
            let answer: Value =
                serde_json::from_slice(&runtime.block_on(request).unwrap().payload).unwrap();
            assert!(answer["seq"].as_u64() > Some(0), "{answer}");
        }
    }
}
