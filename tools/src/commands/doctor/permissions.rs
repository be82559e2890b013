//! Who can use a hub's files, and who should not.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use iqr::hub::Location;
use nix::unistd::{AccessFlags, eaccess, getegid, geteuid, getgroups};

use crate::accounts::{group_name, user_name};
use crate::escape;
use crate::watch::WatchedHub;
use crate::watch::findings::Finding;
use crate::watch::findings::Level::{Problem, Warning};

fn word(path: &Path) -> String {
    escape::argument(&path.to_string_lossy())
}

/// The hub's file `slots` says who is meant to use it.
pub fn check(location: &Location, hub: &WatchedHub) -> Vec<Finding> {
    let container = location.containers.join(&hub.name);
    let Ok(model) = container.join("slots").metadata() else {
        // The folder is closed to this user, and is owned as its files are.
        let folder = container.metadata().ok().map(|it| [(it, container)]);
        return Vec::from_iter(folder.and_then(|files| not_for_this_user(&files[0].0, &files)));
    };
    let region = hub.view().map(|view| view.hub.region.clone());
    let files = fs::read_dir(&container).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(files.map(|entry| entry.path()));
    paths.sort();
    let paths = [container.clone()].into_iter().chain(paths).chain(region);
    let files = Vec::from_iter(paths.filter_map(|path| Some((path.metadata().ok()?, path))));
    let checks = [
        shut_out(&model, &files),
        open_to_all(&files),
        way_barred(&model, &container),
        not_for_this_user(&model, &files).or_else(|| outside_group(&model)),
    ];
    checks.into_iter().flatten().collect()
}

fn is_shared(model: &Metadata) -> bool {
    model.mode() & 0o060 != 0
}

/// As after a copy or a repair by root.
fn shut_out(model: &Metadata, files: &[(Metadata, PathBuf)]) -> Option<Finding> {
    let is_usable = |file: &Metadata| {
        let needed = if file.is_dir() { 0o7 } else { 0o6 };
        match is_shared(model) {
            true => file.gid() == model.gid() && file.mode() >> 3 & needed == needed,
            false => file.uid() == model.uid() && file.mode() >> 6 & needed == needed,
        }
    };
    let (_, path) = files.iter().find(|(file, _)| !is_usable(file))?;
    let container = &files[0].1;
    let (shown, word) = (
        escape::path(path),
        word(if path.starts_with(container) {
            container
        } else {
            path
        }),
    );
    let (who, mend) = match is_shared(model) {
        true => {
            let group = group_name(model.gid());
            let mend = format!(
                "chgrp -R {} {word}; chmod -R g+rwX {word}",
                escape::argument(&group)
            );
            (format!("group {group}"), mend)
        }
        false => {
            let user = user_name(model.uid());
            let mend = format!(
                "chown -R {} {word}; chmod -R u+rwX {word}",
                escape::argument(&user)
            );
            (format!("user {user}"), mend)
        }
    };
    let text = format!("it belongs to {who}, which cannot use {shown}");
    Some(Finding::new(
        Problem,
        "file-owner",
        text,
        format!("As root: `{mend}`"),
    ))
}

fn open_to_all(files: &[(Metadata, PathBuf)]) -> Option<Finding> {
    // The container's folder shields what is in it.
    let shields = files
        .first()
        .is_some_and(|(folder, _)| folder.mode() & 0o001 == 0);
    let is_shielded = |path: &Path| shields && path.starts_with(&files[0].1);
    let is_open = |(file, path): &&(Metadata, PathBuf)| {
        file.is_file() && file.mode() & 0o006 != 0 && !is_shielded(path)
    };
    let (_, path) = files.iter().find(is_open)?;
    let text = format!(
        "every user can open {}, and so read the messages",
        escape::path(path)
    );
    let advice = format!("`chmod -R o-rwx {} {}`", word(&files[0].1), word(path));
    Some(Finding::new(Warning, "open-to-all", text, advice))
}

fn way_barred(model: &Metadata, container: &Path) -> Option<Finding> {
    let container = container.canonicalize().ok().filter(|_| is_shared(model))?;
    let bars = |folder: &&Path| {
        folder.metadata().is_ok_and(|it| {
            let as_member = it.gid() == model.gid() && it.mode() & 0o010 != 0;
            !as_member && it.mode() & 0o001 == 0
        })
    };
    let folder = container.ancestors().skip(1).find(bars)?;
    let text = format!(
        "it is shared with group {}, which cannot pass {}",
        group_name(model.gid()),
        escape::path(folder)
    );
    let advice = format!(
        "Keep shared hubs in a folder such as /var/lib/iqr, or `chmod o+x {}`.",
        word(folder)
    );
    Some(Finding::new(Warning, "folder-closed", text, advice))
}

fn not_for_this_user(model: &Metadata, files: &[(Metadata, PathBuf)]) -> Option<Finding> {
    let refusal = |(_, path): &(Metadata, PathBuf)| {
        let refused = eaccess(path, AccessFlags::R_OK | AccessFlags::W_OK).err();
        Some((
            path.clone(),
            refused.filter(|&it| it != nix::errno::Errno::ENOENT)?,
        ))
    };
    let (path, cause) = files.iter().find_map(refusal)?;
    let text = format!(
        "this user cannot write {}: {}",
        escape::path(&path),
        cause.desc()
    );
    let advice = match (cause, is_shared(model)) {
        (nix::errno::Errno::EROFS, _) => {
            "The file system is read-only, which a failing disk causes; see dmesg.".into()
        }
        (_, true) => format!(
            "Its programs must run as members of group {}; a new member logs in again first.",
            group_name(model.gid())
        ),
        (_, false) => format!("Its programs must run as user {}.", user_name(model.uid())),
    };
    Some(Finding::new(Problem, "no-access", text, advice))
}

/// Even its owner must be a member to build the region.
fn outside_group(model: &Metadata) -> Option<Finding> {
    let mut own = getgroups()
        .unwrap_or_default()
        .into_iter()
        .chain([getegid()]);
    if !is_shared(model) || geteuid().is_root() || own.any(|it| it.as_raw() == model.gid()) {
        return None;
    }
    let group = group_name(model.gid());
    let text = format!("it is shared with group {group}, and this user is not a member");
    let [group, user] = [group, user_name(geteuid().as_raw())].map(|it| escape::argument(&it));
    Some(Finding::new(
        Problem,
        "no-access",
        text,
        format!("As root: `usermod -aG {group} {user}`. Then log in again."),
    ))
}
