//! Logical names. There is one table, the environment, and a name has one translation.

use std::os::unix::ffi::OsStringExt;

use super::symbols::*;
use super::{to_string, whole_or};
use crate::ffi::Status;
use crate::ffi::arguments::Place;
use crate::ffi::arguments::item_list::Item;
use crate::ffi::arguments::strings::Resultant;
use crate::vms::condition::ss;
use crate::vms::failure::{Outcome, fail};
use crate::vms::{logical, name};

const LAST_INDEX: u32 = 127;
/// As the first logical name services numbered the tables.
const PROCESS_TABLE: u8 = 2;

fn look_up(name: &[u8]) -> Outcome<Option<Vec<u8>>> {
    if !(1..=LNM_C_NAMLENGTH as usize).contains(&name.len()) {
        fail!(
            ss::IVLOGNAM,
            "a logical name has 1 to {LNM_C_NAMLENGTH} characters"
        );
    }
    Ok(logical::translate_or_standard(name::trim(name)).map(OsStringExt::into_vec))
}

pub fn translate(
    _attributes: Option<u32>,
    _table: Vec<u8>,
    name: Vec<u8>,
    items: Option<Vec<Item>>,
) -> Status {
    let Some(translation) = look_up(&name)? else {
        fail!(
            ss::NOLOGNAM,
            "the environment has no {}",
            name.escape_ascii()
        );
    };
    let (mut exists, mut is_whole) = (true, true);
    for mut item in items.unwrap_or_default() {
        let text = if exists { &translation[..] } else { &[] };
        let longword = |value: u32| value.to_le_bytes();
        match item.code {
            LNM_INDEX if matches!(item.longword(), Some(..=LAST_INDEX)) => {
                exists = item.longword() == Some(0)
            }
            LNM_STRING => is_whole &= item.fill(text),
            LNM_TABLE => is_whole &= item.fill(b"LNM$PROCESS_TABLE"),
            LNM_LENGTH => _ = item.fill(&longword(text.len() as u32)),
            LNM_ATTRIBUTES => _ = item.fill(&longword(if exists { LNM_M_EXISTS } else { 0 })),
            LNM_MAX_INDEX => _ = item.fill(&longword(0)),
            LNM_ACMODE => _ = item.fill(&[PSL_C_USER as u8]),
            code => fail!(
                ss::BADPARAM,
                "item {code} is not provided, or its index is above {LAST_INDEX}"
            ),
        }
    }
    whole_or(is_whole, ss::BUFFEROVF)
}

/// A name that is not defined comes back as it is.
pub fn translate_to_string(
    name: Vec<u8>,
    length: Option<Place<u16>>,
    string: Resultant,
    table: Option<Place<u8>>,
    mode: Option<Place<u8>>,
) -> Status {
    let Some(translation) = look_up(&name)? else {
        return to_string(&name, string, length).and(Ok(ss::NOTRAN));
    };
    table.iter().for_each(|table| table.set(PROCESS_TABLE));
    mode.iter().for_each(|mode| mode.set(PSL_C_USER as u8));
    to_string(&translation, string, length)
}
