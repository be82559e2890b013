//! The system's users and groups, by name and by number.

use nix::unistd::{Group, User};

use crate::escape;

pub fn group_id(name: &str) -> Result<u32, &'static str> {
    match Group::from_name(name) {
        Ok(Some(group)) => Ok(group.gid.as_raw()),
        // To the kernel, the highest number means "leave the group as it is".
        _ => name
            .parse()
            .ok()
            .filter(|&id| id != u32::MAX)
            .ok_or("no such group"),
    }
}

/// Its number if it has no name.
pub fn group_name(id: u32) -> String {
    match Group::from_gid(id.into()) {
        Ok(Some(group)) => escape::field(group.name),
        _ => id.to_string(),
    }
}

/// Likewise.
pub fn user_name(id: u32) -> String {
    match User::from_uid(id.into()) {
        Ok(Some(user)) => escape::field(user.name),
        _ => id.to_string(),
    }
}
