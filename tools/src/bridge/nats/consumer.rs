//! Finding, making and checking a durable consumer, and pulling from it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use async_nats::{HeaderMap, Message, StatusCode, Subject};
use iqr::hub::Timestamp;
use serde_json::{Value, json};

use super::link::{Inbox, Link};
use super::{Stored, Stream, limit};
use crate::bridge::plan::ConsumerPlan;
use crate::bridge::trouble::{Attempt, Trouble};

const CONSUMER_NOT_FOUND: u64 = 10014;
/// Each lane bounds what it asks for, and a dead one's messages must not hold up the others.
const MAX_ACK_PENDING: u32 = 65_536;
const PULL_TIME: Duration = Duration::from_secs(1);
const PULL_GRACE: Duration = Duration::from_millis(250);
/// After so long without a delivery, a second thread is of no use.
const AHEAD_TIME: Duration = Duration::from_millis(2);
/// While the consumer has sent nothing twice, as after a mere restart.
const USUALLY_LOOKED_AT: u64 = 16;
/// Well within what a server keeps for a slow client.
const PULL_BYTES: usize = 8 << 20;

pub struct Consumer<'l> {
    link: &'l Link,
    name: String,
    info: Value,
    next: Subject,
    inbox: Inbox,
    pulls: u64,
    pull: Option<Pull>,
    /// Since when pulls have had no answer.
    silent_since: Option<Instant>,
}

/// A request that the server has not finished.
struct Pull {
    subject: String,
    messages_left: usize,
    has_given: bool,
    made: Instant,
}

pub struct Delivery {
    pub stored: Stored,
    /// Counts the consumer's deliveries, so a gap shows that some went astray.
    pub number: u64,
    pub is_first: bool,
    /// Where its acknowledgement goes.
    pub receipt: Subject,
}

impl Delivery {
    /// The receipt is `$JS.ACK.[domain.account.]stream.consumer.tries.sequence.number.time.pending`.
    fn of(message: Message) -> Option<Self> {
        let receipt = message.reply?;
        let dots = receipt.bytes().filter(|&byte| byte == b'.').count();
        let names = if dots == 8 { 4 } else { 6 };
        let mut numbers = receipt.split(['.']).skip(names).map(str::parse::<u64>);
        let mut next = || numbers.next()?.ok();
        let (tries, sequence, number, time) = (next()?, next()?, next()?, next()?);
        Some(Self {
            stored: Stored {
                subject: message.subject,
                sequence,
                time: Timestamp(time),
                headers: message.headers,
                is_garbled: false,
                body: message.payload,
            },
            number,
            is_first: tries == 1,
            receipt,
        })
    }
}

impl<'l> Consumer<'l> {
    /// One that exists is never changed.
    pub fn find_or_make(
        link: &'l Link,
        stream: &Stream,
        plan: &ConsumerPlan,
        is_shared: bool,
    ) -> Attempt<Self> {
        let (name, path) = (&plan.name, format!("{}.{}", stream.name, plan.name));
        let found = link.call(&format!("CONSUMER.INFO.{path}"), &Value::Null)?;
        let found = found.unless(CONSUMER_NOT_FOUND, format_args!("look at consumer {name}"))?;
        let make = || {
            let config = json!({
                "durable_name": name,
                "description": "Made by iqr bridge",
                "filter_subject": plan.filter,
                "deliver_policy": "all",
                "ack_policy": if is_shared || stream.is_work_queue() { "explicit" } else { "all" },
                "ack_wait": plan.ack_wait.as_nanos() as u64,
                "max_ack_pending": MAX_ACK_PENDING,
            });
            let request = json!({"stream_name": stream.name, "config": config});
            let made = link.call(&format!("CONSUMER.DURABLE.CREATE.{path}"), &request)?;
            made.or_fail(format_args!(
                "make consumer {name} of stream {}",
                stream.name
            ))
        };
        let info = found.map_or_else(make, Ok)?;
        if let Some(fault) = fault(&info["config"], stream, plan, is_shared) {
            let stream = &stream.name;
            return Err(Trouble(format!(
                "consumer {name} of stream {stream} {fault}; change it, or name another in a Consumer line"
            )));
        }
        Ok(Self {
            link,
            name: name.clone(),
            info,
            next: link
                .api_subject(&format!("CONSUMER.MSG.NEXT.{path}"))
                .into(),
            inbox: link.inbox()?,
            pulls: 0,
            pull: None,
            silent_since: None,
        })
    }

    /// The stream's sequence numbers up to which it had delivered, and had all acknowledged, when it was found.
    pub fn progress(&self) -> Option<(u64, u64)> {
        let sequence = |key: &str| self.info[key]["stream_seq"].as_u64().unwrap_or(0);
        let has_delivered = self.info["delivered"]["consumer_seq"] != 0;
        has_delivered.then(|| (sequence("delivered"), sequence("ack_floor")))
    }

    /// Whether one acknowledgement counts for all earlier messages too.
    pub fn takes_one_for_all(&self) -> bool {
        self.info["config"]["ack_policy"] == "all"
    }

    pub fn is_pulling(&self) -> bool {
        self.pull.is_some()
    }

    /// Asks for up to so many messages, unless some that were asked for may still come.
    pub fn pull(&mut self, messages: usize) -> Attempt {
        if self.pull.is_some() {
            return Ok(());
        }
        let within = |key: &str, wanted: u64| {
            limit(&self.info["config"], key).map_or(wanted, |limit| limit.min(wanted))
        };
        let messages = within("max_batch", messages as u64);
        let bytes = PULL_BYTES.max(self.link.max_payload() + (1 << 16));
        let request = json!({
            "batch": messages,
            "max_bytes": within("max_bytes", bytes as u64),
            "expires": within("max_expires", PULL_TIME.as_nanos() as u64),
        });
        self.pulls += 1;
        let subject = format!("{}.{}", self.inbox.subject, self.pulls);
        self.link.send(
            self.next.clone(),
            Some(subject.clone()),
            HeaderMap::new(),
            request.to_string().into(),
        )?;
        self.pull = Some(Pull {
            subject,
            messages_left: messages as usize,
            has_given: false,
            made: Instant::now(),
        });
        Ok(())
    }

    /// What has come, after waiting for the first.
    pub fn receive(&mut self, mut patience: Duration) -> Attempt<Vec<Delivery>> {
        let mut deliveries = Vec::new();
        while let Some(message) = self.link.receive(&mut self.inbox, patience)? {
            (patience, self.silent_since) = (Duration::ZERO, None);
            if message.reply.is_none() {
                self.heed_status(&message)?;
                continue;
            }
            let odd = || {
                Trouble(format!(
                    "consumer {} has sent no receipt of JetStream's",
                    self.name
                ))
            };
            deliveries.push(Delivery::of(message).ok_or_else(odd)?);
            self.pull.take_if(|pull| {
                pull.messages_left -= 1;
                pull.has_given = true;
                pull.messages_left == 0
            });
        }
        // A server of 2.9 may let a pull run out without a word.
        if deliveries.is_empty()
            && self
                .pull
                .take_if(|pull| pull.made.elapsed() > PULL_TIME + PULL_GRACE)
                .is_some()
            && self.silent_since.get_or_insert_with(Instant::now).elapsed() > self.link.timeout
        {
            return Err(self
                .link
                .silence(&format!("pulls from consumer {}", self.name)));
        }
        Ok(deliveries)
    }

    /// Meanwhile a second thread, if one can be had, receives the rest of the pull and makes the next.
    pub fn receive_during<T>(
        &mut self,
        messages: usize,
        work: impl FnOnce() -> Attempt<T>,
    ) -> Attempt<(T, Vec<Delivery>)> {
        let is_done = AtomicBool::new(false);
        let receive = || {
            let mut deliveries = Vec::new();
            while self.is_pulling() && !is_done.load(Ordering::Relaxed) {
                match self.receive(AHEAD_TIME)? {
                    more if more.is_empty() => break,
                    more => deliveries.extend(more),
                }
            }
            self.pull(messages)?;
            self.link.drive().map(|()| deliveries)
        };
        thread::scope(|scope| {
            let receiver = thread::Builder::new().spawn_scoped(scope, receive);
            let worked = work();
            is_done.store(true, Ordering::Relaxed);
            let received = match receiver.map(|it| it.join()) {
                Ok(joined) => joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => Ok(Vec::new()),
            };
            Ok((worked?, received?))
        })
    }

    /// Its first unacknowledged messages, with no bodies but the garbled ones'. It can never deliver
    /// those to us, and whenever it tries, the ones before them may go unacknowledged too.
    pub fn unacknowledged(&self, stream: &Stream, filter: &str) -> Attempt<Vec<Delivery>> {
        let (delivered, mut sequence) = self.progress().unwrap_or_default();
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let looked_at = match count(&self.info["num_redelivered"]) {
            0 => USUALLY_LOOKED_AT,
            _ => MAX_ACK_PENDING.into(),
        };
        // One acknowledgement for all counts only with a higher number than the last.
        let number = count(&self.info["delivered"]["consumer_seq"]);
        let mut found = Vec::new();
        for _ in 0..count(&self.info["num_ack_pending"]).min(looked_at) {
            let next = stream.next(self.link, filter, sequence + 1)?;
            let Some(mut stored) = next.filter(|it| it.sequence <= delivered) else {
                break;
            };
            sequence = stored.sequence;
            if !stored.is_garbled {
                (stored.headers, stored.body) = Default::default();
            }
            let receipt = format!(
                "$JS.ACK.{}.{}.1.{sequence}.{number}.{}.0",
                stream.name, self.name, stored.time.0
            );
            found.push(Delivery {
                stored,
                number: 0,
                is_first: false,
                receipt: receipt.into(),
            });
        }
        Ok(found)
    }

    fn heed_status(&mut self, status: &Message) -> Attempt {
        let text = status
            .description
            .as_deref()
            .unwrap_or("it has no leader, or has gone");
        let is_routine = match status.status {
            Some(StatusCode::TIMEOUT | StatusCode::NOT_FOUND) => true,
            // The next message did not fit in what was left of the request's bytes.
            Some(StatusCode::REQUEST_TERMINATED) if text.contains("Size Exceeds MaxBytes") => {
                self.pull.as_ref().is_none_or(|pull| pull.has_given)
            }
            Some(StatusCode::REQUEST_TERMINATED) => text.contains("Batch Completed"),
            _ => false,
        };
        self.pull.take_if(|pull| pull.subject == *status.subject);
        match is_routine {
            true => Ok(()),
            false => Err(Trouble(format!("consumer {}: {text}", self.name))),
        }
    }

    /// With a reply subject, the server confirms it there.
    pub fn acknowledge(&self, receipt: &Subject, reply: Option<String>) -> Attempt {
        self.link
            .send(receipt.clone(), reply, HeaderMap::new(), "+ACK".into())
    }

    /// Lets another host have it.
    pub fn give_back(&self, receipt: &Subject) -> Attempt {
        self.link
            .send(receipt.clone(), None, HeaderMap::new(), "-NAK".into())
    }
}

/// What would make it lose messages, or not work at all.
fn fault(config: &Value, stream: &Stream, plan: &ConsumerPlan, is_shared: bool) -> Option<String> {
    let filter = match (&config["filter_subject"], &config["filter_subjects"]) {
        (Value::String(one), _) if !one.is_empty() => json!([one]),
        (_, Value::Null) if stream.has_only(&plan.filter) => json!([plan.filter]),
        (_, Value::Null) => json!([">"]),
        (_, several) => several.clone(),
    };
    let gives_up = limit(config, "max_deliver").is_some();
    let fault = match &config["ack_policy"] {
        _ if config["deliver_subject"].is_string() => "pushes its messages",
        _ if config["headers_only"] == true => "delivers no bodies",
        _ if filter != json!([plan.filter]) => {
            return Some(format!(
                "has the subjects {filter}, and not {}",
                plan.filter
            ));
        }
        policy if policy == "none" => "takes no acknowledgements",
        policy if is_shared && policy != "explicit" => {
            "cannot be shared, since its ack_policy is not explicit"
        }
        _ if is_shared && gives_up => "has a max_deliver, after which a message would never come",
        _ => return None,
    };
    Some(fault.into())
}
