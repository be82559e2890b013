//! The `%PROFILE` section.

use iqr::dmq::{Profile, STREAMS};

use super::Remarks;
use super::line::Line;
use crate::text_file::shown;

/// The library serves the numbers up to 100.
const LOWEST_TEMPORARY: u32 = 101;

pub fn read(lines: &[Line<'_>], remarks: &mut Remarks) -> Profile {
    let mut profile = Profile::default();
    for line in lines {
        let read = set(&mut profile, line);
        if remarks.check(line.number, read) == Some(false) {
            remarks.ignore(line.number, shown(line.fields[0]));
        }
    }
    profile.last_temporary = profile.last_temporary.max(profile.first_temporary);
    profile
}

/// Tells whether the setting holds here.
fn set(profile: &mut Profile, line: &Line<'_>) -> Result<bool, String> {
    let keyword = line.fields[0].to_ascii_uppercase();
    let usual = Profile::default();
    let temporaries = LOWEST_TEMPORARY..=u32::from(*STREAMS.start()) - 1;
    match keyword.as_str() {
        "FIRST_TEMP_QUEUE" => {
            let number = line.number(1, &keyword, temporaries)?;
            profile.first_temporary = number.unwrap_or(usual.first_temporary);
        }
        "GROUP_MAX_USER_QUEUE" => {
            let number = line.number(1, &keyword, temporaries)?;
            profile.last_temporary = number.unwrap_or(usual.last_temporary);
        }
        "GROUP_MAX_MESSAGE_SIZE" => {
            let bytes = line.number(1, &keyword, 1..=usual.max_message_bytes)?;
            profile.max_message_bytes = bytes.unwrap_or(usual.max_message_bytes);
        }
        "ENABLE_JRN" => profile.journals_confirmations = line.yes(1, &keyword)? != Some(false),
        // These are always on.
        "ENABLE_MRS" | "ENABLE_SBS" => return Ok(line.yes(1, &keyword) == Ok(Some(true))),
        _ => return Ok(false),
    }
    match line.fields.len() {
        1 => Err(format!("{keyword} has no value")),
        _ => Ok(true),
    }
}
