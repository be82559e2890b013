//! Finding, making and checking a stream, and reading from it without a consumer.

use serde_json::{Value, json};

use super::link::Link;
use super::{Stored, limit, risks};
use crate::bridge::names;
use crate::bridge::plan::{LIMITS, StreamPlan, WORK_QUEUE};
use crate::bridge::trouble::{Attempt, Trouble};

const STREAM_NOT_FOUND: u64 = 10059;
const NO_MESSAGE_FOUND: u64 = 10037;
pub const DIRECTORY: &str = "What the members of an MQ cluster offer";
const REPLICAS_IN_A_CLUSTER: u16 = 3;

pub struct Stream {
    pub name: String,
    info: Value,
    is_new: bool,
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
            "description": if making.is_directory { DIRECTORY } else { "Made by iqr bridge" },
            "subjects": [plan.subject],
            "storage": "file",
            "retention": making.retention,
            "num_replicas": making.replicas.unwrap_or(usual_replicas),
            "max_age": making.max_age.as_nanos() as u64,
            "max_bytes": if making.max_bytes == 0 { -1 } else { making.max_bytes as i64 },
            "duplicate_window": making.duplicate_window.as_nanos() as u64,
            // Readers make no room in a stream of limits, so a full one would refuse for ever.
            "discard": if making.retention == LIMITS { "old" } else { "new" },
            "max_msgs_per_subject": if making.is_directory { 1 } else { -1 },
        });
        if let Some(obstacle) = risks::obstacle(&config, link) {
            return Err(Trouble(format!(
                "stream {name} is not made, since it {obstacle}"
            )));
        }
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
            let limit = limit(self.config(), key)?.saturating_sub(overhead) as usize;
            Some((limit, format!("the {key} of stream {}", self.name)))
        });
        let servers = (link.max_payload(), "the server's max_payload".to_owned());
        own.fold(servers, std::cmp::min)
    }

    pub fn check_takes_messages(&self, link: &Link) -> Attempt {
        let obstacle = match self.subjects().next() {
            None => Some("has no subjects, and only copies others".into()),
            Some(_) => risks::obstacle(self.config(), link),
        };
        obstacle.map_or(Ok(()), |it| {
            Err(Trouble(format!("stream {} {it}", self.name)))
        })
    }

    /// For the log: that it is new, and the settings by which it may drop what it has confirmed.
    pub fn remarks(&self, link: &Link) -> Vec<String> {
        let remarks = self.is_new.then_some("has been made").into_iter();
        let remarks = remarks.chain(risks::warnings(self.config(), link));
        remarks
            .map(|remark| format!("stream {} {remark}", self.name))
            .collect()
    }

    /// The first message that matches `filter`, from `sequence` on.
    pub fn next(&self, link: &Link, filter: &str, sequence: u64) -> Attempt<Option<Stored>> {
        let request = json!({"seq": sequence.max(1), "next_by_subj": filter});
        let answer = link.call(&format!("STREAM.MSG.GET.{}", self.name), &request)?;
        let action = format!("read stream {} at {sequence}", self.name);
        let Some(answer) = answer.unless(NO_MESSAGE_FOUND, &action)? else {
            return Ok(None);
        };
        let stored = Stored::of(&answer["message"]).filter(|it| it.sequence >= sequence);
        stored
            .map(Some)
            .ok_or_else(|| Trouble(format!("cannot {action}: the answer makes no sense")))
    }
}
