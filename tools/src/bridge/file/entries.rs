//! The queues and clusters that a bridge's file lists.

use std::collections::HashMap;
use std::time::Duration;

use iqr::hub::DEAD_LETTERS;
use iqr::mq::Family;

use crate::bridge::names;
use crate::bridge::plan::{
    ConsumerPlan, Entry, INTEREST, Incoming, LIMITS, Making, MqCluster, Outgoing, Plan, Share,
    StreamPlan, WORK_QUEUE,
};
use crate::ini::Block;
use crate::router::config::values;
use crate::syntax::{sizes, times};
use crate::text_file::{Remarks, is_blank, shown};

/// Each takes a thread and a connection, or two.
const MAX_ENTRIES: usize = 1024;
const MAX_QUEUE_BYTES: usize = 48;
const MAX_PREFETCH: u16 = 1000;
const USUAL_PREFETCH: u16 = 8;
const USUAL_ACK_WAIT: Duration = Duration::from_secs(30);
const TIMES: [Duration; 2] = [
    Duration::from_millis(100),
    Duration::from_secs(100 * 365 * 86_400),
];

struct Reader<'r> {
    plan: &'r Plan,
    remarks: &'r mut Remarks,
}

pub fn read(
    plan: &Plan,
    [outgoing, incoming, cluster]: [&[Block<'_>]; 3],
    remarks: &mut Remarks,
) -> Vec<Entry> {
    let mut all = outgoing.iter().chain(incoming).chain(cluster);
    if let Some(block) = all.nth(MAX_ENTRIES) {
        let cause = format!("a bridge has at most {MAX_ENTRIES} entries");
        remarks.refuse(block.head().line, cause);
        return Vec::new();
    }
    let (mut reader, mut entries) = (Reader { plan, remarks }, Vec::new());
    let mut add = |block: &Block<'_>, entry: Option<Entry>| {
        entries.extend(entry.map(|it| (block.head().line, it)))
    };
    outgoing.iter().for_each(|it| add(it, reader.outgoing(it)));
    incoming.iter().for_each(|it| add(it, reader.incoming(it)));
    cluster.iter().for_each(|it| add(it, reader.cluster(it)));
    reader.refuse_clashes(&entries);
    entries.into_iter().map(|(_, entry)| entry).collect()
}

/// As it is spelled. The hub's queue may have that name in upper case.
pub fn queue(text: &str) -> Result<String, String> {
    let is_odd = |c: char| is_blank(c) || c.is_control() || ",;".contains(c);
    match (1..=MAX_QUEUE_BYTES).contains(&text.len()) && !text.contains(is_odd) {
        true => Ok(text.into()),
        false => Err(format!(
            "'{}' is not one name of 1 to {MAX_QUEUE_BYTES} bytes; a comment starts with !",
            shown(text)
        )),
    }
}

fn length(text: &str) -> Result<Duration, String> {
    let length = times::length(&text.to_ascii_lowercase())?;
    let is_possible = (TIMES[0]..=TIMES[1]).contains(&length);
    is_possible
        .then_some(length)
        .ok_or("it is not from 100ms to 100 years".into())
}

fn retention(text: &str) -> Result<&'static str, String> {
    let known = [LIMITS, INTEREST, WORK_QUEUE].into_iter();
    let mut named = known.filter(|word| word.eq_ignore_ascii_case(text));
    named
        .next()
        .ok_or_else(|| format!("'{}' is not Limits, Interest or WorkQueue", shown(text)))
}

impl Reader<'_> {
    fn making(&mut self, block: &Block<'_>, usual_retention: &'static str) -> Making {
        let remarks = &mut *self.remarks;
        let max_age = block.get("MaxAge", remarks, length);
        let window = block.get("DuplicateWindow", remarks, |text| match length(text)? {
            window if max_age.is_some_and(|age| age < window) => {
                Err("it is longer than MaxAge".into())
            }
            window => Ok(window),
        });
        let max_bytes = block.get("MaxBytes", remarks, |size| Ok(sizes::bytes(size)?));
        Making {
            retention: block
                .get("Retention", remarks, retention)
                .unwrap_or(usual_retention),
            replicas: block.get("Replicas", remarks, |count| values::number(count, 1..=5)),
            max_age: max_age.unwrap_or_default(),
            max_bytes: max_bytes.unwrap_or_default(),
            duplicate_window: window.unwrap_or_default(),
            is_directory: false,
        }
    }

    /// `words` lie between `iqr` and the queue in the usual names.
    fn stream(
        &mut self,
        block: &Block<'_>,
        (words, queue): (&[&str], &str),
        check_subject: fn(&str) -> Result<String, String>,
        making: Making,
    ) -> StreamPlan {
        let queue = queue.to_ascii_uppercase();
        let usual_subject = [&["iqr"], words, &[&names::token(&queue)]]
            .concat()
            .join(".");
        let usual_name = names::joined(&[&["iqr"], words, &[&queue]].concat()).to_ascii_uppercase();
        let name = block.get("Stream", self.remarks, names::name);
        let subject = block.get("Subject", self.remarks, check_subject);
        StreamPlan {
            subject: subject.unwrap_or(usual_subject),
            is_named: name.is_some(),
            name: name.unwrap_or(usual_name),
            making,
        }
    }

    fn ack_wait(&mut self, block: &Block<'_>) -> Duration {
        let wait = block.get("AckWait", self.remarks, length);
        wait.unwrap_or(USUAL_ACK_WAIT)
    }

    fn outgoing(&mut self, block: &Block<'_>) -> Option<Entry> {
        let queue = block.get("QueueName", self.remarks, queue)?;
        let making = self.making(block, LIMITS);
        let is_in_order = block.get("InOrder", self.remarks, values::yes_or_no);
        Some(Entry::Outgoing(Outgoing {
            stream: self.stream(block, (&[], &queue), names::subject, making),
            is_in_order: is_in_order.unwrap_or(false),
            queue,
        }))
    }

    fn incoming(&mut self, block: &Block<'_>) -> Option<Entry> {
        let queue = block.get("QueueName", self.remarks, queue)?;
        let making = self.making(block, LIMITS);
        let stream = self.stream(block, (&[], &queue), names::filter, making);
        let is_shared = block.get("Shared", self.remarks, values::yes_or_no) == Some(true);
        if !is_shared {
            block.refuse_any("Prefetch", self.remarks, "needs Shared=Yes");
            block.refuse_any("NeedsReader", self.remarks, "needs Shared=Yes");
        }
        Some(Entry::Incoming(
            self.consuming(block, queue, stream, is_shared),
        ))
    }

    fn consuming(
        &mut self,
        block: &Block<'_>,
        queue: String,
        stream: StreamPlan,
        is_shared: bool,
    ) -> Incoming {
        let (plan, folded) = (self.plan, queue.to_ascii_uppercase());
        let usual_name = match is_shared {
            true => names::joined(&["IQR", &folded]),
            false => names::joined(&[&plan.node, &plan.hub, &folded]),
        };
        let name = block.get("Consumer", self.remarks, names::name);
        let prefetch = block.get("Prefetch", self.remarks, |count| {
            values::number(count, 1..=MAX_PREFETCH)
        });
        let needs_reader = block.get("NeedsReader", self.remarks, values::yes_or_no);
        Incoming {
            consumer: ConsumerPlan {
                is_named: name.is_some(),
                name: name.unwrap_or(usual_name),
                filter: stream.subject.clone(),
                ack_wait: self.ack_wait(block),
            },
            share: is_shared.then_some(Share {
                prefetch: prefetch.unwrap_or(USUAL_PREFETCH).into(),
                needs_reader: needs_reader.unwrap_or(true),
            }),
            queue,
            stream,
        }
    }

    fn cluster(&mut self, block: &Block<'_>) -> Option<Entry> {
        let making = self.making(block, WORK_QUEUE);
        if block.has("QueueName") {
            let queue = block.get("QueueName", self.remarks, queue)?;
            let stream = self.stream(block, (&["cluster"], &queue), names::subject, making);
            return Some(Entry::ClusterQueue(
                self.consuming(block, queue, stream, true),
            ));
        }
        for key in ["Subject", "Stream", "Prefetch", "NeedsReader"] {
            block.refuse_any(key, self.remarks, "does not go with MqCluster");
        }
        let name = block.get("MqCluster", self.remarks, |name| {
            let checked = Family::Queue.check_name(name).map(|()| name.to_owned());
            checked.map_err(|refusal| format!("'{}' is not one name: {refusal}", shown(name)))
        })?;
        let ack_wait = self.ack_wait(block);
        Some(Entry::MqCluster(MqCluster {
            name,
            making,
            ack_wait,
        }))
    }

    /// Entries that would take each other's messages, or send them round for ever.
    fn refuse_clashes(&mut self, entries: &[(usize, Entry)]) {
        let folded = |queue: &str| queue.to_ascii_uppercase();
        let mut claims = HashMap::new();
        let mut claim = |what: String, line: usize, remarks: &mut Remarks, advice: &str| {
            let first = *claims.entry(what.clone()).or_insert(line);
            if first != line {
                remarks.refuse(line, format!("{what} is on line {first} already{advice}"));
            }
        };
        for (line, entry) in entries {
            if let Entry::Outgoing(Outgoing { queue, .. })
            | Entry::ClusterQueue(Incoming { queue, .. }) = entry
            {
                let advice = "; a replicating queue can feed several";
                claim(
                    format!("sending from {}", folded(queue)),
                    *line,
                    self.remarks,
                    advice,
                );
                if folded(self.plan.dead_letters.as_deref().unwrap_or(DEAD_LETTERS))
                    == folded(queue)
                {
                    self.remarks.refuse(*line, "a queue cannot take its own dead letters; name another in a DeadLetterQueue line");
                }
            }
            if let Entry::Incoming(it) | Entry::ClusterQueue(it) = entry {
                let name = Some(&*it.consumer.name).filter(|_| it.consumer.is_named);
                let consumer = name.map_or(String::new(), |name| format!(" by consumer {name}"));
                let advice = "; give one of the two a Consumer line of its own";
                claim(
                    format!("receiving into {}{consumer}", folded(&it.queue)),
                    *line,
                    self.remarks,
                    advice,
                );
            }
            match entry {
                Entry::MqCluster(it) => {
                    claim(format!("cluster {}", it.name), *line, self.remarks, "")
                }
                Entry::Incoming(it) => {
                    let sends_back = |(_, other): &&(usize, Entry)| match other {
                        Entry::Outgoing(Outgoing { queue, stream, .. })
                        | Entry::ClusterQueue(Incoming { queue, stream, .. }) => {
                            folded(queue) == folded(&it.queue)
                                && names::overlap(&stream.subject, &it.stream.subject)
                        }
                        _ => false,
                    };
                    if let Some((other, _)) = entries.iter().find(sends_back) {
                        let cause = format!(
                            "line {other} would send these messages round again; [CLUSTER] alone shares a queue"
                        );
                        self.remarks.refuse(*line, cause);
                    }
                }
                _ => {}
            }
        }
    }
}
