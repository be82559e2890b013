//! Whether this machine and this environment suit hubs at all.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use iqr::ErrorKind;
use iqr::hub::{Location, MAX_INDEX_BYTES};
use nix::sys::resource::{Resource, getrlimit};
use nix::sys::statfs::{NFS_SUPER_MAGIC, TMPFS_MAGIC, statfs};
use nix::unistd::{AccessFlags, eaccess};

use crate::accounts::user_name;
use crate::commands::names::existing_hub;
use crate::escape::{self, field};
use crate::human;
use crate::watch::findings::Finding;
use crate::watch::findings::Level::{Problem, Warning};
use crate::watch::{Space, Watcher};

/// systemd leaves the files of system users alone.
const FIRST_ORDINARY_USER: u32 = 1000;

pub fn check(watcher: &Watcher, is_of_all_hubs: bool) -> Vec<Finding> {
    let location = &watcher.location;
    let checks = [
        is_of_all_hubs.then(|| missing_hub(watcher)).flatten(),
        file_system(watcher),
        regions_closed(location),
        short_of_disk(watcher),
        removed_at_logout(watcher),
        address_limit(watcher),
    ];
    checks.into_iter().flatten().collect()
}

fn missing_hub(watcher: &Watcher) -> Option<Finding> {
    let folder = escape::path(&watcher.location.containers);
    let advice =
        "Set IQR_QQQQ and IQRHUB as the programs have them, or make a hub with `iqr create`.";
    let is_unset = Location::default_hub().is_err_and(|it| it.kind() == ErrorKind::NoDefaultHub);
    let (level, text) = match existing_hub(None) {
        Ok(hub) if watcher.hubs.iter().any(|it| it.name == hub) => return None,
        Ok(hub) => (
            Problem,
            format!("the default hub, {hub}, is not in {folder}"),
        ),
        Err(failure) if !is_unset => (Problem, format!("IQRHUB: {}", field(failure.cause))),
        Err(_) if watcher.hubs.is_empty() => (Warning, format!("there is no hub in {folder}")),
        Err(_) => return None,
    };
    Some(Finding::new(level, "no-hub", text, advice))
}

fn file_system(watcher: &Watcher) -> Option<Finding> {
    let folder = &watcher.location.containers;
    let (level, flaw) = match statfs(folder).ok()?.filesystem_type() {
        NFS_SUPER_MAGIC => (
            Problem,
            "is on NFS, where neither locks nor syncs can be relied on",
        ),
        TMPFS_MAGIC => (
            Warning,
            "is in memory, so a reboot loses journaled messages too",
        ),
        _ => return None,
    };
    let text = format!("{} {flaw}", escape::path(folder));
    Some(Finding::new(
        level,
        "file-system",
        text,
        "Set IQR_QQQQ to a folder on a local disk.",
    ))
}

/// A folder that is missing is made in the nearest one that exists.
fn regions_closed(location: &Location) -> Option<Finding> {
    let regions = std::path::absolute(&location.regions).ok()?;
    let folder = regions.ancestors().find(|it| it.exists())?;
    let cause = eaccess(folder, AccessFlags::W_OK | AccessFlags::X_OK).err()?;
    let text = format!(
        "this user cannot build a region in {}: {}",
        escape::path(folder),
        cause.desc()
    );
    Some(Finding::new(
        Problem,
        "region-folder",
        text,
        "Set IQR_REGION_DIR to a tmpfs folder that the programs may write.",
    ))
}

/// An installed hub has had its own look at the disk.
fn short_of_disk(watcher: &Watcher) -> Option<Finding> {
    let folder = &watcher.location.containers;
    let is_unseen = watcher.hubs.iter().all(|hub| hub.disk.is_none());
    let space = Space::of(folder).filter(|space| is_unseen && space.is_short())?;
    let text = format!(
        "{} has {} free",
        escape::path(folder),
        human::bytes(space.free)
    );
    Some(Finding::new(
        Problem,
        "disk-space",
        text,
        "Make room there.",
    ))
}

fn removes_ipc() -> bool {
    let additions = ["/usr/lib", "/run", "/etc"].map(|it| format!("{it}/systemd/logind.conf.d"));
    let additions = additions.iter().flat_map(fs::read_dir).flatten().flatten();
    let mut additions = Vec::from_iter(additions.map(|entry| entry.path()));
    additions.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
    let files = ["/etc/systemd/logind.conf".into()]
        .into_iter()
        .chain(additions);
    let text = String::from_iter(files.flat_map(fs::read_to_string).map(|it| it + "\n"));
    let mut settings = text.lines().filter_map(|line| line.split_once('='));
    let setting = settings.rfind(|(key, _)| key.trim() == "RemoveIPC");
    let is_off = |(_, value): (_, &str)| ["no", "false", "off", "0"].contains(&value.trim());
    Path::new("/run/systemd/system").is_dir() && !setting.is_some_and(is_off)
}

fn removed_at_logout(watcher: &Watcher) -> Option<Finding> {
    let regions = watcher.hubs.iter().filter_map(|hub| Some(&hub.view()?.hub));
    let mut owners = regions
        .filter(|hub| hub.region.starts_with("/dev/shm"))
        .filter_map(|hub| {
            let owner = hub.region.metadata().ok()?.uid();
            (owner >= FIRST_ORDINARY_USER).then(|| (hub, user_name(owner)))
        });
    let lingers = |user: &str| Path::new("/var/lib/systemd/linger").join(user).exists();
    let (hub, user) = owners
        .find(|(_, user)| !lingers(user))
        .filter(|_| removes_ipc())?;
    let text = format!(
        "systemd may delete its region when {user} logs out, and with it what is not journaled"
    );
    let advice = format!(
        "`loginctl enable-linger {}`, or run the programs as a system user.",
        escape::argument(&user)
    );
    Some(Finding::new(Warning, "remove-ipc", text, advice).of_hub(&hub.name))
}

fn address_limit(watcher: &Watcher) -> Option<Finding> {
    let regions = watcher
        .hubs
        .iter()
        .filter_map(|hub| Some(hub.view()?.hub.config.max_region_bytes));
    let needed = MAX_INDEX_BYTES + regions.max().unwrap_or(0) + crate::allocator::ADDRESSES;
    let limit = getrlimit(Resource::RLIMIT_AS)
        .ok()
        .map(|(soft, _)| soft)
        .filter(|&it| it <= needed)?;
    let text = format!(
        "processes may have {} of addresses, and a tool that attaches reserves {}",
        human::bytes(limit),
        human::bytes(needed)
    );
    Some(Finding::new(
        Problem,
        "address-limit",
        text,
        "`ulimit -v unlimited`: the addresses take no memory.",
    ))
}
