//! What can be wrong with one queue.

use std::collections::HashSet;
use std::time::Duration;

use iqr::hub::{DEAD_LETTERS, Glimpse, QueueView, View};

use super::Level::{Problem, Warning};
use super::{Finding, Level};
use crate::escape::{self, field};
use crate::human::{self, counted, elapsed};
use crate::router::outgoing::is_side_queue;
use crate::watch::describe;
use crate::watch::host::is_stopped;

/// A second read is an ordinary restart.
const SUSPICIOUS_DELIVERIES: u32 = 3;

pub fn dead_letter_queues(view: &View) -> HashSet<&str> {
    let named = view
        .queues
        .iter()
        .map(|queue| queue.info.config.dead_letters.as_str());
    named.chain([DEAD_LETTERS]).collect()
}

struct Examination<'a> {
    view: &'a View,
    queue: &'a QueueView,
    findings: &'a mut Vec<Finding>,
}

/// A router reads the `routed` ones, and has findings of its own.
pub fn of(view: &View, routed: &HashSet<&str>, overdue: Duration) -> Vec<Finding> {
    let (dead_letters, mut findings) = (dead_letter_queues(view), Vec::new());
    for queue in &view.queues {
        let mut examination = Examination {
            view,
            queue,
            findings: &mut findings,
        };
        examination.check_room();
        examination.check_other_queues();
        let name = queue.info.name.as_str();
        // A queue with a reader or with others' messages may take dead letters too.
        let is_letter = |it: &Glimpse| !it.message.properties().reason.is_empty();
        if dead_letters.contains(name) && queue.oldest.as_ref().is_none_or(is_letter) {
            examination.check_dead_letters();
        } else if !routed.contains(name) && !is_side_queue(name) {
            examination.check_reading(overdue);
        }
    }
    findings
}

impl Examination<'_> {
    fn report(&mut self, level: Level, check: &'static str, text: String, advice: String) {
        self.findings.push(Finding {
            queue: Some(self.queue.info.name.clone()),
            ..Finding::new(level, check, text, advice).of_hub(&self.view.hub.name)
        });
    }

    /// One that can be pasted into a shell, whatever the queue is called.
    fn command(&self, verb: &str, options: &str) -> String {
        let [hub, queue] =
            [&self.view.hub.name, &self.queue.info.name].map(|it| escape::argument(it));
        match self.queue.info.name.starts_with('-') {
            true => format!("`iqr {verb} --hub {hub}{options} -- {queue}`"),
            false => format!("`iqr {verb} {queue} --hub {hub}{options}`"),
        }
    }

    fn check_room(&mut self) {
        let (info, config) = (&self.queue.info, &self.queue.info.config);
        // With the room that one more message of the usual size takes.
        let usual = info.bytes.div_ceil(info.depth.max(1)).max(1);
        let limits = [
            (
                info.depth,
                1,
                config.max_messages,
                "messages",
                " --max-messages N",
            ),
            (
                info.bytes,
                usual,
                config.max_bytes,
                "bytes",
                " --max-bytes N",
            ),
        ];
        for (used, next, limit, unit, option) in limits {
            let is_full = used.saturating_add(next) > limit;
            if limit == 0 || config.volatile || !is_full && (used as f64) < 0.9 * limit as f64 {
                continue;
            }
            let advice = format!(
                "See why it is not read, or raise the limit: {}.",
                self.command("modify", option)
            );
            match is_full {
                true => self.report(
                    Problem,
                    "queue-full",
                    format!("full at {used} {unit}, so writes are refused"),
                    advice,
                ),
                false => self.report(
                    Warning,
                    "queue-nearly-full",
                    format!("{used} of {limit} {unit}"),
                    advice,
                ),
            }
        }
    }

    fn check_other_queues(&mut self) {
        let (config, queues) = (&self.queue.info.config, &self.view.queues);
        let find = |name: &String| {
            let at = queues.binary_search_by(|it| it.info.name.cmp(name)).ok()?;
            Some(&queues[at].info).filter(|info| !info.deleting)
        };
        for target in config.targets.iter().filter(|it| find(it).is_none()) {
            let text = format!(
                "its target {} is gone, so writes are refused",
                field(target)
            );
            let advice = format!(
                "Add that queue again, or change the list: {}.",
                self.command("modify", " --replicate-to LIST")
            );
            self.report(Problem, "target-missing", text, advice);
        }
        let flaw = match find(&config.dead_letters) {
            _ if config.dead_letters.is_empty() => return,
            None => "is gone",
            Some(dead) if dead.config.reader_only => "takes messages only while it has a reader",
            Some(dead) if dead.config.body_limit() < config.body_limit() => {
                "takes only shorter messages"
            }
            Some(_) => return,
        };
        let text = format!(
            "its dead-letter queue {} {flaw}; what cannot be set aside is delivered again",
            field(&config.dead_letters)
        );
        let advice = format!(
            "Mend that queue, or name another: {}.",
            self.command("modify", " --dead-letters QUEUE")
        );
        self.report(Warning, "dead-letters-unfit", text, advice);
    }

    fn check_dead_letters(&mut self) {
        if self.queue.info.depth > 0 {
            let text = format!("{} set aside", counted(self.queue.info.depth, "message"));
            let advice = format!(
                "{} shows why. `iqr move` sends them back, and `iqr purge` drops them.",
                self.command("peek", "")
            );
            self.report(Warning, "dead-letters", text, advice);
        }
    }

    fn check_reading(&mut self, overdue: Duration) {
        let (info, config) = (&self.queue.info, &self.queue.info.config);
        if let Some(reader) = info.readers().find(|reader| is_stopped(reader.process_id)) {
            let text = format!("its reader {} is stopped", describe::process(reader));
            let advice = format!(
                "Let it go on with `kill -CONT {}`, or restart it.",
                reader.process_id
            );
            return self.report(Problem, "reader-stopped", text, advice);
        }
        let Some((oldest, waited)) = self.queue.oldest.as_ref().zip(describe::waited(self.queue))
        else {
            return;
        };
        let (header, messages) = (&oldest.message.header, counted(info.depth, "message"));
        let (sequence, age) = (header.sequence, human::duration(waited));
        // Dropping old messages is what these are for.
        let is_meant_to_wait = config.volatile || config.timed;
        let idle = info
            .last_read
            .max(info.last_acknowledge)
            .map_or(waited, elapsed)
            .min(waited);
        let is_suspect = match config.max_deliveries {
            0 => header.deliveries >= SUSPICIOUS_DELIVERIES,
            limit => header.deliveries > limit.into(),
        };
        if is_suspect {
            let text = format!(
                "message {sequence} was read {} times and never acknowledged",
                header.deliveries
            );
            let advice = format!(
                "If it kills its reader: {}.",
                self.command("set-aside", &format!(" --sequence {sequence}"))
            );
            return self.report(Problem, "redelivered", text, advice);
        }
        let is_stuck = oldest.is_held && idle >= overdue;
        if waited < overdue || is_meant_to_wait && !is_stuck {
            return;
        }
        if is_stuck {
            let text = format!(
                "{} has held message {sequence} for {}",
                describe::readers(info),
                human::duration(idle)
            );
            let advice =
                "See what it is waiting for. If you restart it, the message is delivered again."
                    .into();
            self.report(Problem, "reader-stuck", text, advice);
        } else if info.readers().next().is_none() {
            let text = format!("no reader, and {messages} waiting for up to {age}");
            let advice = format!(
                "Start its reader; or if it is routed, ask with --router. {} shows them.",
                self.command("peek", "")
            );
            self.report(Problem, "no-reader", text, advice);
        } else if idle >= overdue {
            let text = format!(
                "{} has read nothing for {}, with {messages} waiting",
                describe::readers(info),
                human::duration(idle)
            );
            let advice = "See what it is waiting for, or restart it with IQR_TRACE set.".into();
            self.report(Problem, "reader-idle", text, advice);
        } else {
            let text = format!("its reader is {age} behind, with {messages} waiting");
            self.report(
                Warning,
                "reader-behind",
                text,
                "`iqr top` shows whether it is catching up.".into(),
            );
        }
    }
}
