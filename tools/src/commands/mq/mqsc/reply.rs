//! A command's answer, in the form that sites' scripts search.

use crate::escape;

const COLUMN_WIDTH: usize = 40;

/// Nothing in it can work a terminal, or start a line of its own.
#[derive(Default)]
pub struct Reply(String);

impl Reply {
    /// One line, such as `AMQ8006I: MQ queue created.`
    pub fn say(&mut self, line: impl AsRef<str>) {
        self.0 += &escape::prose(line.as_ref()).replace('\n', "\\x0a");
        self.0.push('\n');
    }

    /// What IBM's queue manager would not have said.
    pub fn note(&mut self, text: impl AsRef<str>) {
        self.say(format!("Note: {}.", text.as_ref()));
    }

    /// Two to a line, unless one is too wide.
    pub fn columns(&mut self, items: impl Iterator<Item = String>) {
        let fits = |item: &String| item.chars().count() < COLUMN_WIDTH;
        let mut items = items.peekable();
        while let Some(left) = items.next() {
            match items.next_if(|right| fits(&left) && fits(right)) {
                Some(right) => self.say(format!("   {left:COLUMN_WIDTH$}{right}")),
                None => self.say(format!("   {left}")),
            }
        }
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.0)
    }
}
