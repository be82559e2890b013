//! Finding, making and checking a stream, and reading from it without a consumer.

use std::str::FromStr;

use async_nats::{HeaderMap, HeaderName};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use iqr::hub::Timestamp;
use serde_json::{Value, json};

use super::link::{Answer, Link};
use crate::bridge::plan::{INTEREST, StreamPlan, WORK_QUEUE};
use crate::bridge::trouble::{Attempt, Trouble};
use crate::bridge::{headers, names};

const STREAM_NOT_FOUND: u64 = 10059;
const NO_MESSAGE_FOUND: u64 = 10037;
const REPLICAS_IN_A_CLUSTER: u16 = 3;

pub struct Stream {
    pub name: String,
    info: Value,
    is_new: bool,
}

/// A message of a stream.
pub struct Stored {
    pub subject: String,
    pub sequence: u64,
    /// When the stream took it. With the sequence number, which a new stream uses again, it names the message.
    pub time: Timestamp,
    pub headers: Option<HeaderMap>,
    pub body: Bytes,
}

impl Stream {
    /// One that exists is never changed.
    pub fn find_or_make(link: &Link, plan: &StreamPlan) -> Attempt<Self> {
        let mut found = Self::find(link, &plan.name)?;
        if !plan.is_named && found.as_ref().is_none_or(|it| !it.has(&plan.subject)) {
            let names = link.call("STREAM.NAMES", &json!({"subject": plan.subject}))?;
            let names = names.or_fail("list the streams")?;
            match names["streams"].as_array().map_or(&[][..], Vec::as_slice) {
                [] => {}
                [name] => found = Self::find(link, name.as_str().unwrap_or_default())?,
                _ => {
                    let (subject, names) = (&plan.subject, &names["streams"]);
                    let cause = format!(
                        "the streams {names} all have {subject}; choose with a Stream line"
                    );
                    return Err(Trouble(cause));
                }
            }
        }
        let stream = found.map_or_else(|| Self::make(link, plan), Ok)?;
        // A mirror has no subjects of its own.
        if !stream.has(&plan.subject) && stream.subjects().next().is_some() {
            let (name, subject, has) = (&stream.name, &plan.subject, &stream.config()["subjects"]);
            return Err(Trouble(format!(
                "stream {name} has the subjects {has}, and not {subject}"
            )));
        }
        Ok(stream)
    }

    pub fn find(link: &Link, name: &str) -> Attempt<Option<Self>> {
        let answer = link.call(&format!("STREAM.INFO.{name}"), &Value::Null)?;
        let info = answer.unless(STREAM_NOT_FOUND, format_args!("look at stream {name}"))?;
        Ok(info.map(|info| Self {
            name: name.into(),
            info,
            is_new: false,
        }))
    }

    fn make(link: &Link, plan: &StreamPlan) -> Attempt<Self> {
        let (name, making) = (&plan.name, &plan.making);
        let usual_replicas = if link.is_to_cluster() {
            REPLICAS_IN_A_CLUSTER
        } else {
            1
        };
        let config = json!({
            "name": name,
            "description": "Made by iqr bridge",
            "subjects": [plan.subject],
            "storage": "file",
            "retention": making.retention,
            "num_replicas": making.replicas.unwrap_or(usual_replicas),
            "max_age": making.max_age.as_nanos() as u64,
            "max_bytes": if making.max_bytes == 0 { -1 } else { making.max_bytes as i64 },
            "duplicate_window": making.duplicate_window.as_nanos() as u64,
            // A full stream refuses, and the message waits on its queue.
            "discard": if making.is_directory { "old" } else { "new" },
            "max_msgs_per_subject": if making.is_directory { 1 } else { -1 },
        });
        let answer = link.call(&format!("STREAM.CREATE.{name}"), &config)?;
        let info = answer.or_fail(format_args!("make stream {name}"))?;
        Ok(Self {
            name: name.clone(),
            info,
            is_new: true,
        })
    }

    fn config(&self) -> &Value {
        &self.info["config"]
    }

    fn subjects(&self) -> impl Iterator<Item = &str> {
        let subjects = self.config()["subjects"].as_array();
        subjects.into_iter().flatten().filter_map(Value::as_str)
    }

    fn has(&self, subject: &str) -> bool {
        self.subjects().any(|own| names::overlap(own, subject))
    }

    pub fn has_only(&self, subject: &str) -> bool {
        self.subjects().eq([subject]) && self.config()["sources"].is_null()
    }

    fn limit(&self, key: &str) -> Option<u64> {
        self.config()[key].as_u64().filter(|&limit| limit != 0)
    }

    pub fn is_work_queue(&self) -> bool {
        self.config()["retention"] == WORK_QUEUE
    }

    /// Changes whenever the stream's messages do.
    pub fn version(&self) -> String {
        let state = &self.info["state"];
        format!(
            "{} {} {}",
            state["last_seq"], state["last_ts"], state["messages"]
        )
    }

    /// The most bytes of headers and body that it takes, and the setting that says so.
    pub fn longest_message(&self, link: &Link) -> (usize, String) {
        let own = ["max_msg_size", "max_bytes"].into_iter().filter_map(|key| {
            // The server counts its own record toward the second.
            let overhead = if key == "max_bytes" { 512 } else { 0 };
            let limit = self.limit(key)?.saturating_sub(overhead) as usize;
            Some((limit, format!("the {key} of stream {}", self.name)))
        });
        let servers = (link.max_payload(), "the server's max_payload".to_owned());
        own.fold(servers, std::cmp::min)
    }

    pub fn check_takes_messages(&self) -> Attempt {
        let obstacle = match self.config() {
            config if config["sealed"] == true => "is sealed",
            config if config["no_ack"] == true => "has no_ack, so it would confirm nothing",
            _ if self.subjects().next().is_none() => "has no subjects, and only copies others",
            _ => return Ok(()),
        };
        Err(Trouble(format!("stream {} {obstacle}", self.name)))
    }

    /// For the log: that it is new, and the settings by which it may lose what it has confirmed.
    pub fn remarks(&self, link: &Link) -> Vec<String> {
        let config = self.config();
        let is_bounded = self.limit("max_msgs").or(self.limit("max_bytes")).is_some();
        let has_no_consumer = self.info["state"]["consumer_count"] == 0;
        let remarks = [
            (self.is_new, "has been made"),
            (
                config["storage"] == "memory",
                "is in memory, and goes with its servers",
            ),
            (
                config["num_replicas"] == 1 && link.is_to_cluster(),
                "is on one server of the cluster alone",
            ),
            (
                is_bounded && config["discard"] != "new",
                "drops its oldest messages when it is full, read or not",
            ),
            (
                self.limit("max_age").is_some(),
                "drops messages at its max_age, read or not",
            ),
            (
                config["retention"] == INTEREST && has_no_consumer,
                "has no consumer, and drops messages until it has one",
            ),
        ];
        let apply = remarks.into_iter().filter(|(applies, _)| *applies);
        apply
            .map(|(_, remark)| format!("stream {} {remark}", self.name))
            .collect()
    }

    /// The first message that matches `filter`, from `sequence` on.
    pub fn next(&self, link: &Link, filter: &str, sequence: u64) -> Attempt<Option<Stored>> {
        let request = json!({"seq": sequence.max(1), "next_by_subj": filter});
        let answer = link.call(&format!("STREAM.MSG.GET.{}", self.name), &request)?;
        let action = format!("read stream {} at {sequence}", self.name);
        let Some(answer) = Answer::unless(answer, NO_MESSAGE_FOUND, &action)? else {
            return Ok(None);
        };
        let stored = Stored::of(&answer["message"]).filter(|it| it.sequence >= sequence);
        stored
            .map(Some)
            .ok_or_else(|| Trouble(format!("cannot {action}: the answer makes no sense")))
    }
}

impl Stored {
    fn of(message: &Value) -> Option<Self> {
        let bytes = |key: &str| {
            BASE64_STANDARD
                .decode(message[key].as_str().unwrap_or(""))
                .ok()
        };
        let (block, mut fields) = (bytes("hdrs")?, HeaderMap::new());
        for line in String::from_utf8_lossy(&block).lines().skip(1) {
            if let Some((name, value)) = line.split_once(':')
                && let Ok(name) = HeaderName::from_str(name)
            {
                fields.append(name, value.trim());
            }
        }
        Some(Self {
            subject: message["subject"].as_str()?.into(),
            sequence: message["seq"].as_u64()?,
            time: headers::moment(message["time"].as_str()?)?,
            headers: Some(fields),
            body: bytes("data")?.into(),
        })
    }
}
