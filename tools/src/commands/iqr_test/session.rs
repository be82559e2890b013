//! What each of the menu's selections does.

use std::thread;
use std::time::{Duration, Instant};

use iqr::vms::condition::Condition;
use iqr::vms::name;
use iqr::vms::queue_type::HEADER_BYTES;
use iqr::vms::records::{HBKDEF, MQD_M_NOCHANGE};

use super::calls::{self, Connection};
use super::console::Console;
use super::screens;
use crate::commands::{default_hub, look_at, queue_of, queues};
use crate::escape;
use crate::failure::{Failure, Outcome, Status};

const MAX_HUBS: usize = 2;
const PIECE_BYTES: usize = 512;

pub struct Session {
    pub console: Console,
    hubs: Vec<(String, HBKDEF)>,
    /// The one that was used last comes last, and is the default.
    connections: Vec<Connection>,
    last_queue: String,
    written: u64,
}

fn refusal(condition: Condition, cause: &str) -> Failure {
    Failure {
        condition: Some(condition),
        ..Failure::new(Status::Failed, cause)
    }
}

fn pattern(offset: usize) -> u8 {
    b'A' + (offset % 23) as u8
}

impl Session {
    pub fn new(console: Console) -> Self {
        Self {
            console,
            hubs: Vec::new(),
            connections: Vec::new(),
            last_queue: String::new(),
            written: 0,
        }
    }

    /// `None` if there is no such selection.
    pub fn perform(&mut self, choice: i32) -> Outcome<Option<Condition>> {
        Ok(Some(match choice {
            1 => self.attach()?,
            2 | 3 => self.connect(choice == 2)?,
            4 | 10 => {
                let reader = self.connection(true, choice == 4)?;
                self.read(&reader)?
            }
            5 => {
                let writer = self.connection(false, true)?;
                writer.write(self.ask("Message", "")?.as_bytes())
            }
            6 | 12 => self.connection(true, choice == 6)?.acknowledge(),
            7 | 8 => self.define(choice == 7)?,
            9 => calls::delete(&self.hub()?.1, &self.queue("")?),
            11 => self.connection(false, false)?.write(&self.next_message()),
            13 => {
                let reader = self.connection(true, false)?;
                let status = self.read(&reader)?;
                if status.is_success() {
                    reader.acknowledge()
                } else {
                    status
                }
            }
            14 => self.read_header()?,
            15 => self.connection(true, true)?.back_up(),
            16 => self.write_many()?,
            17 => self.read_many()?,
            18 => {
                let writer = self.connection(false, true)?;
                let bytes = self.ask_number("Message size", 4096)?;
                writer.write_in_pieces(bytes, PIECE_BYTES, pattern)
            }
            19 => self.read_in_pieces()?,
            20..=24 => {
                let text = self.dump(choice)?;
                self.console.say(&text).map(|()| Condition::SUCCESS)?
            }
            25 => self.disconnect()?,
            _ => return Ok(None),
        }))
    }

    /// At the end of the input nothing is done with defaults that nobody chose.
    fn answered<T>(&self, answer: T) -> Outcome<T> {
        match self.console.has_ended {
            true => Err(Failure::usage("the input has ended")),
            false => Ok(answer),
        }
    }

    fn ask(&mut self, question: &str, default: &str) -> Outcome<String> {
        let answer = self.console.text(question, default)?;
        self.answered(answer)
    }

    fn ask_number(&mut self, question: &str, default: i32) -> Outcome<i32> {
        let answer = self.console.number(question, default)?;
        self.answered(answer)
    }

    fn queue(&mut self, default: &str) -> Outcome<String> {
        self.last_queue = self.ask("Queue name", default)?.trim().to_ascii_uppercase();
        Ok(self.last_queue.clone())
    }

    fn attach(&mut self) -> Outcome<Condition> {
        if self.hubs.len() == MAX_HUBS {
            return Err(refusal(Condition::INVARG, "two hubs are attached already"));
        }
        let given = self.ask("Hub name", &default_hub().unwrap_or_default())?;
        let mut block = HBKDEF::default();
        let status = calls::attach(&mut block, given.trim());
        if status.is_success() {
            self.hubs.push((name::hub(given.trim())?, block));
        }
        Ok(status)
    }

    /// Asks only if there are two.
    fn hub(&mut self) -> Outcome<(String, HBKDEF)> {
        let number = match self.hubs.len() {
            0 | 1 => 1,
            _ => self.ask_number("Hub number, 1 or 2", 1)?,
        };
        let hub = self.hubs.get((number as usize).wrapping_sub(1)).cloned();
        hub.ok_or(refusal(
            Condition::INVALIDPEX,
            "attach that hub first, with selection 1",
        ))
    }

    fn connect(&mut self, reads: bool) -> Outcome<Condition> {
        let mut connection = Connection {
            hub: self.hub()?.1,
            queue: self.queue(&self.last_queue.clone())?,
            reads,
            index: 0,
        };
        let status = connection.connect();
        if status.is_success() {
            self.connections.retain(|it| it.index != connection.index);
            self.connections.push(connection);
        }
        Ok(status)
    }

    fn connection(&mut self, reads: bool, asks: bool) -> Outcome<Connection> {
        let mut place = self.connections.iter().rposition(|it| it.reads == reads);
        if let Some(default) = place
            .filter(|_| asks)
            .map(|at| self.connections[at].queue.clone())
        {
            let wanted = (self.hub()?.1, self.queue(&default)?, reads);
            let is_wanted = |it: &Connection| (it.hub, it.queue.clone(), it.reads) == wanted;
            place = self.connections.iter().rposition(is_wanted);
        }
        let connection = self.connections.remove(place.ok_or(match reads {
            true => refusal(
                Condition::NOTCONREAD,
                "connect for read first, with selection 2",
            ),
            false => refusal(
                Condition::NOTCONWRITE,
                "connect for write first, with selection 3",
            ),
        })?);
        self.connections.push(connection.clone());
        Ok(connection)
    }

    fn disconnect(&mut self) -> Outcome<Condition> {
        let (hub, queue) = (self.hub()?.1, self.queue(&self.last_queue.clone())?);
        let leaving = self
            .connections
            .extract_if(.., |it| it.hub == hub && it.queue == queue);
        let statuses = Vec::from_iter(leaving.map(|connection| connection.disconnect()));
        let worst = statuses
            .into_iter()
            .min_by_key(|status| status.is_success());
        worst.ok_or(refusal(Condition::INVQIDX, "that queue is not connected"))
    }

    fn define(&mut self, is_new: bool) -> Outcome<Condition> {
        let (hub, queue) = (self.hub()?.1, self.queue(&self.last_queue.clone())?);
        let flags =
            "Type: 1 journaled, 4 timed, 8 reader, 16 ackread, 32 dual, 64 volatile, 128 as it is";
        let settings = [
            self.ask_number("Maximum messages", 0)?,
            self.ask_number("Stale time in minutes", 0)?,
            self.ask_number(flags, if is_new { 0 } else { MQD_M_NOCHANGE as i32 })?,
            self.ask_number("Maximum message size", 0)?,
        ];
        Ok(calls::define(&hub, &queue, is_new, settings))
    }

    fn next_message(&mut self) -> Vec<u8> {
        self.written += 1;
        format!("IQR_TEST message {}", self.written).into()
    }

    /// Grows `buffer` as needed.
    fn fetch(reader: &Connection, buffer: &mut Vec<u8>, wait: Option<i32>) -> Condition {
        buffer.resize(buffer.len().max(HEADER_BYTES + 8192), 0);
        match reader.read(buffer, wait) {
            Condition::USRBUFSML => {
                buffer.resize(HEADER_BYTES + reader.length(), 0);
                reader.read(buffer, wait)
            }
            status => status,
        }
    }

    fn read(&mut self, reader: &Connection) -> Outcome<Condition> {
        let mut buffer = Vec::new();
        let status = Self::fetch(reader, &mut buffer, None);
        if let Some((header, body)) = buffer.split_first_chunk().filter(|_| status.is_success()) {
            let body = escape::text(&body[..reader.length().min(body.len())]);
            self.console
                .say(&format!("{}Message: {body}\n", screens::header(*header)))?;
        }
        Ok(status)
    }

    fn read_header(&mut self) -> Outcome<Condition> {
        let mut header = [0; HEADER_BYTES];
        let status = self.connection(true, true)?.read_header(&mut header);
        if status.is_success() {
            self.console.say(&screens::header(header))?;
        }
        Ok(status)
    }

    /// Until `step` fails, or has run `count` times.
    fn repeat(
        &mut self,
        (count, verb): (i32, &str),
        mut step: impl FnMut(&mut Self) -> Condition,
    ) -> Outcome<Condition> {
        let (start, mut done, mut status) = (Instant::now(), 0, Condition::SUCCESS);
        while done < count && status.is_success() {
            status = step(self);
            done += i32::from(status.is_success());
        }
        let seconds = start.elapsed().as_secs_f64();
        self.console
            .say(&format!("{done} messages {verb} in {seconds:.3} s\n"))?;
        Ok(status)
    }

    fn write_many(&mut self) -> Outcome<Condition> {
        let writer = self.connection(false, true)?;
        let count = self.ask_number("Number of messages", 100)?;
        let pause = self.ask_number("Milliseconds between them", 0)?.max(0);
        self.repeat((count, "written"), |this| {
            thread::sleep(Duration::from_millis(pause as u64));
            writer.write(&this.next_message())
        })
    }

    fn read_many(&mut self) -> Outcome<Condition> {
        let (reader, mut buffer) = (self.connection(true, true)?, Vec::new());
        let count = self.ask_number("Number of messages", 100)?;
        let wait = self.ask_number("Milliseconds to wait for each", 1000)?;
        self.repeat((count, "read and acknowledged"), |_| {
            match Self::fetch(&reader, &mut buffer, Some(wait)) {
                // A queue that acknowledges by itself has nothing left to acknowledge.
                read if read.is_success() => match reader.acknowledge() {
                    Condition::NOMESS => read,
                    status => status,
                },
                status => status,
            }
        })
    }

    /// The message stays unacknowledged, as after any read.
    fn read_in_pieces(&mut self) -> Outcome<Condition> {
        let reader = self.connection(true, true)?;
        let (mut header, mut piece, mut body) = ([0; HEADER_BYTES], [0; PIECE_BYTES], Vec::new());
        loop {
            let status = reader.read_segment(&mut header, &mut piece);
            if !status.is_success() {
                return Ok(status);
            }
            body.extend(piece);
            if status == Condition::LASTSEG {
                break;
            }
        }
        let pieces = body.len() / PIECE_BYTES;
        body.truncate(reader.length());
        let verdict = match body
            .iter()
            .enumerate()
            .position(|(at, &it)| it != pattern(at))
        {
            None => "the test pattern is whole".into(),
            Some(at) => format!("it differs from the test pattern at byte {at}"),
        };
        let bytes = body.len();
        self.console
            .say(&format!("{bytes} bytes in {pieces} packets; {verdict}\n"))?;
        Ok(Condition::LASTSEG)
    }

    /// VMS's structures do not exist here, so each shows what took its place.
    fn dump(&mut self, choice: i32) -> Outcome<String> {
        let (name, block) = self.hub()?;
        let view = &look_at(&name)?;
        Ok(match choice {
            20 => screens::process(&name, self.connections.iter().filter(|it| it.hub == block)),
            21 => screens::container(&view.hub),
            22 => screens::region(view),
            23 => queues::screen::list(&view.queues),
            _ => {
                let queue = self.queue(&self.last_queue.clone())?;
                queues::screen::details(view, queue_of(view, &queue)?)
            }
        })
    }
}
