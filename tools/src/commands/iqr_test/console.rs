//! The menu's questions. Answers may come from a pipe, one on each line.

use std::io::{self, BufRead, IsTerminal, Read};

use crate::failure::{Failure, Outcome};
use crate::output::Output;

const MAX_ANSWER_BYTES: u64 = 1 << 20;

pub struct Console {
    output: Output,
    /// From then on every answer is the default, and the menu's is to leave.
    pub has_ended: bool,
}

impl Console {
    pub fn new() -> Outcome<Self> {
        Ok(Self {
            output: Output::standard()?,
            has_ended: false,
        })
    }

    pub fn say(&mut self, text: &str) -> Outcome {
        self.output.print(text)
    }

    pub fn text(&mut self, question: &str, default: &str) -> Outcome<String> {
        self.say(&format!(
            "{question} [{}] -> ",
            crate::escape::field(default)
        ))?;
        let mut line = Vec::new();
        if !self.has_ended {
            let mut input = io::stdin().lock().take(MAX_ANSWER_BYTES);
            let read = input.read_until(b'\n', &mut line);
            read.map_err(|cause| Failure::io("read an answer", &cause))?;
        }
        if line.len() as u64 == MAX_ANSWER_BYTES {
            return Err(Failure::usage("an answer is longer than 1 MiB"));
        }
        self.has_ended = line.is_empty();
        if self.has_ended || !io::stdin().is_terminal() {
            self.say("\n")?;
        }
        let line = String::from_utf8_lossy(&line);
        Ok(
            match line
                .trim_start_matches('\u{feff}')
                .trim_end_matches(['\r', '\n'])
            {
                "" => default.into(),
                answer => answer.into(),
            },
        )
    }

    pub fn number(&mut self, question: &str, default: i32) -> Outcome<i32> {
        loop {
            match self.text(question, &default.to_string())?.trim().parse() {
                Ok(number) => return Ok(number),
                Err(_) => self.say("That is not a number.\n")?,
            }
        }
    }
}
