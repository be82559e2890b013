//! A queue manager on a host of its own, and messages made by hand from IBM's layouts.

use std::fs;
use std::ops::{Deref, DerefMut, Range};

use iqr::hub::{Hub, Message, Outgoing};

use crate::host::{Host, numbers};
use crate::site::{Site, assert_shows, messages, texts, wait_until};

pub const SERVING: &str = "cause=\"serving the channels";
const DEAD_LETTER_HEADER_BYTES: usize = 172;

pub struct Manager(pub Host);

/// A body behind its `MQXQH`.
pub fn addressed(queue: &str, manager: &str, body: &str) -> Vec<u8> {
    let mut descriptor = [&b"MD  \x01"[..], &[0; 319]].concat();
    // It never expires.
    descriptor[16..20].fill(0xff);
    let names = format!("{queue:48}{manager:48}");
    [
        b"XQH \x01\0\0\0",
        names.as_bytes(),
        &descriptor,
        body.as_bytes(),
    ]
    .concat()
}

/// The reason, the queue that it was meant for, and the body.
pub fn dead_letter(message: &Message) -> (i32, &str, &str) {
    let (header, body) = message.body.split_at(DEAD_LETTER_HEADER_BYTES);
    assert_eq!(header[..4], *b"DLH ");
    let [queue, body] = [&header[12..60], body].map(|it| str::from_utf8(it).unwrap());
    let reason = i32::from_le_bytes(header[8..12].try_into().unwrap());
    (reason, queue.trim_end(), body)
}

impl Manager {
    /// With the queue `Q` and the receiver `IN`, and no router yet.
    pub fn new(name: &'static str) -> Self {
        let manager = Self(Host::on(Site::in_memory(), name));
        manager.create();
        manager.configure("");
        manager
    }

    pub fn create(&self) {
        self.ok(&format!("crtmqm {0}; strmqm {0}", self.name));
        self.mqsc("DEF QL(Q) MAXDEPTH(999999)\nDEF CHL(IN) CHLTYPE(RCVR)");
    }

    pub fn running(name: &'static str) -> Self {
        let mut manager = Self::new(name);
        manager.start_router();
        manager
    }

    pub fn file(&self, rest: &str) -> String {
        format!("QueueManager={}\n{rest}", self.name)
    }

    pub fn configure(&self, rest: &str) {
        self.0.configure(&self.file(rest));
    }

    pub fn start_router(&mut self) {
        let before = self.count_in_log(SERVING);
        self.0.start_router();
        wait_until(|| self.count_in_log(SERVING) > before);
    }

    pub fn conname(&self) -> String {
        format!("{}({})", self.address.ip(), self.address.port())
    }

    /// Defines `channel`, from the transmission queue `XQ`, and starts it. It may take the place of `IN`.
    pub fn send_by(&self, channel: &str, conname: &str) -> String {
        self.mqsc(&format!(
            "DEF QL(XQ) USAGE(XMITQ) MAXDEPTH(999999) REPLACE
             DELETE CHL({channel}) IGNSTATE(YES)
             DEF CHL({channel}) CHLTYPE(SDR) XMITQ(XQ) CONNAME('{conname}') SHORTTMR(1)
             START CHL({channel})"
        ))
    }

    fn script(&self, script: &str) -> String {
        fs::write(self.path("script"), script).unwrap();
        format!("runmqsc {} <script", self.name)
    }

    #[track_caller]
    pub fn mqsc(&self, script: &str) -> String {
        self.ok(&self.script(script))
    }

    #[track_caller]
    pub fn fails(&self, script: &str, complaint: &str) {
        assert_shows(&self.run(10, &self.script(script)).0, &[complaint]);
    }

    /// Waits until all of `DISPLAY CHSTATUS` has each of the parts, and gives it.
    #[track_caller]
    pub fn await_status(&self, parts: &[&str]) -> String {
        let (command, mut shown) = (self.script("DISPLAY CHSTATUS(*) ALL"), String::new());
        wait_until(|| {
            shown = self.ok(&format!("{command} || true"));
            parts.iter().all(|part| shown.contains(part))
        });
        shown
    }

    pub fn hub(&self) -> Hub {
        Hub::attach(&self.location(), self.name).unwrap()
    }

    pub fn put(&self, bodies: impl IntoIterator<Item = Vec<u8>>, is_persistent: bool) {
        let hub = self.hub();
        let (writer, mut transaction) = (hub.writer("XQ").unwrap(), hub.transaction());
        for body in bodies {
            let message = Outgoing {
                durable: Some(is_persistent),
                ..Outgoing::new(&body)
            };
            transaction.write(&writer, &message).unwrap();
        }
        transaction.commit().unwrap();
    }

    /// Persistent, and for `Q` at that queue manager.
    pub fn put_numbers(&self, manager: &str, range: Range<u64>) {
        let numbers = numbers(range);
        self.put(numbers.iter().map(|it| addressed("Q", manager, it)), true);
    }

    pub fn messages(&self, queue: &str) -> Vec<Message> {
        messages(&self.hub(), queue)
    }

    /// Waits for just that many.
    #[track_caller]
    pub fn await_messages(&self, queue: &str, count: u64) -> Vec<Message> {
        let hub = self.hub();
        wait_until(|| hub.queue_info(queue).unwrap().depth == count);
        self.messages(queue)
    }

    /// Waits for as many on `Q` as there should be.
    #[track_caller]
    pub fn receives(&self, wanted: &[String]) {
        let hub = self.hub();
        wait_until(|| hub.queue_info("Q").unwrap().depth >= wanted.len() as u64);
        wait_until(|| self.messages("Q").len() >= wanted.len());
        let texts = texts(&hub, "Q");
        let first_wrong = texts.iter().zip(wanted).find(|(one, other)| one != other);
        assert_eq!((first_wrong, texts.len()), (None, wanted.len()));
    }
}

impl Deref for Manager {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.0
    }
}

impl DerefMut for Manager {
    fn deref_mut(&mut self) -> &mut Host {
        &mut self.0
    }
}
