//! `MQINQ` and `MQSET`.

use super::admin::{Attribute, Family, Kind, Object};
use super::reason::{Completion, DONE, Outcome, Reason, require};
use super::session::Session;
use super::tables::*;
use super::text::{NAME_BYTES, text_of};

pub const MAX_SELECTORS: usize = 256;

/// What `MQSET` may change, and the reason for a bad value.
const SETTABLE: [(i32, i32); 8] = [
    (MQIA_INHIBIT_GET, MQRC_INHIBIT_VALUE_ERROR),
    (MQIA_INHIBIT_PUT, MQRC_INHIBIT_VALUE_ERROR),
    (MQIA_TRIGGER_CONTROL, MQRC_TRIGGER_CONTROL_ERROR),
    (MQIA_TRIGGER_DEPTH, MQRC_TRIGGER_DEPTH_ERROR),
    (MQIA_TRIGGER_MSG_PRIORITY, MQRC_TRIGGER_MSG_PRIORITY_ERR),
    (MQIA_TRIGGER_TYPE, MQRC_TRIGGER_TYPE_ERROR),
    (MQIA_DIST_LISTS, MQRC_SELECTOR_ERROR),
    (MQCA_TRIGGER_DATA, MQRC_CHAR_ATTRS_ERROR),
];

#[derive(Default)]
pub struct Answers {
    pub numbers: Vec<i32>,
    pub text: Vec<u8>,
    /// A selector belongs to another type of queue.
    pub has_gaps: bool,
}

fn attribute(kind: Kind, selector: i32) -> Option<&'static Attribute> {
    kind.attributes().find(|it| it.selector == Some(selector))
}

impl Answers {
    fn add_text(&mut self, text: &str, bytes: usize, filler: u8) {
        let end = self.text.len() + bytes;
        self.text.extend(text.bytes().take(bytes));
        self.text.resize(end, filler);
    }

    fn add(&mut self, object: &Object, selector: i32) -> Outcome<()> {
        let family = object.kind.family();
        match (family, selector) {
            (Family::Queue, MQCA_Q_NAME)
            | (Family::Process, MQCA_PROCESS_NAME)
            | (Family::QueueManager, MQCA_Q_MGR_NAME) => {
                self.add_text(&object.name, NAME_BYTES, b' ');
            }
            (Family::Queue, MQIA_Q_TYPE) => self.numbers.push(match object.kind {
                Kind::Alias => MQQT_ALIAS,
                Kind::Remote => MQQT_REMOTE,
                _ => MQQT_LOCAL,
            }),
            _ => match attribute(object.kind, selector) {
                Some(own) => match own.text_bytes() {
                    Some(bytes) => self.add_text(object.text(own.keyword), bytes, b' '),
                    None => self.numbers.push(object.number(own.keyword)),
                },
                None => {
                    let mut relatives =
                        Kind::ALL.into_iter().filter(|kind| kind.family() == family);
                    let foreign = relatives
                        .find_map(|kind| attribute(kind, selector))
                        .ok_or(Reason(MQRC_SELECTOR_ERROR))?;
                    match foreign.text_bytes() {
                        Some(bytes) => self.add_text("", bytes, b'*'),
                        None => self.numbers.push(MQIAV_NOT_APPLICABLE),
                    }
                    self.has_gaps = true;
                }
            },
        }
        Ok(())
    }
}

impl Session {
    fn opened_object(&mut self, number: i32, option: i32, otherwise: i32) -> Outcome<Object> {
        let handle = self.handles.get(number)?;
        require(handle.options & option != 0, otherwise)?;
        handle.refresh(&self.host)?;
        handle.object(&self.host)
    }

    pub fn inquire(&mut self, number: i32, selectors: &[i32]) -> Outcome<Answers> {
        let object = self.opened_object(number, MQOO_INQUIRE, MQRC_NOT_OPEN_FOR_INQUIRE)?;
        let mut answers = Answers::default();
        selectors
            .iter()
            .try_for_each(|&selector| answers.add(&object, selector))?;
        Ok(answers)
    }

    /// All or nothing.
    pub fn set(
        &mut self,
        number: i32,
        selectors: &[i32],
        numbers: &[i32],
        mut text: &[u8],
    ) -> Completion {
        let mut object = self.opened_object(number, MQOO_SET, MQRC_NOT_OPEN_FOR_SET)?;
        let (mut numbers, mut changes) = (numbers.iter(), Vec::new());
        for &selector in selectors {
            let settable = SETTABLE.iter().find(|(settable, _)| *settable == selector);
            let (attribute, (_, bad)) = attribute(object.kind, selector)
                .zip(settable)
                .ok_or(Reason(MQRC_SELECTOR_ERROR))?;
            let value = match attribute.text_bytes() {
                Some(bytes) => text_of(
                    text.split_off(..bytes)
                        .ok_or(Reason(MQRC_CHAR_ATTR_LENGTH_ERROR))?,
                )
                .into_owned(),
                None => {
                    let number = numbers.next().ok_or(Reason(MQRC_INT_ATTR_COUNT_ERROR))?;
                    let word = attribute.words().iter().find(|(_, meant)| meant == number);
                    word.map_or(number.to_string(), |(word, _)| (*word).into())
                }
            };
            object
                .set(attribute.keyword, &value)
                .map_err(|_| Reason(*bad))?;
            changes.push((attribute.keyword, value));
        }
        self.host
            .manager
            .alter(Family::Queue, &object.name, true, |object| {
                changes
                    .iter()
                    .try_for_each(|(keyword, value)| object.set(keyword, value))
            })?;
        Ok(DONE)
    }
}
