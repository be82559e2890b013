//! The board: a file in shared memory through which one user's processes wake each other and share
//! event flags. It needs no hub.
//!
//! Zeros are a valid board and every change is one store, so a death leaves nothing to repair. An
//! entry is in use while a process holds a lock on one of its bytes.

mod clusters;
mod processes;

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{fmt, fs, io, thread};

pub use clusters::{Association, delete_cluster};
pub use processes::{Process, set_name};

use super::EVENTS;
use crate::hub::Location;
use crate::sys::file::{self, Access};
use crate::sys::kept::KeptFile;
use crate::sys::mapping::Mapping;
use crate::sys::presence::Presence;
use crate::sys::process::{lock, random, spawn_without_signals};
use crate::sys::{futex, processes::credentials, publish};
use crate::vms::condition::Condition;
use crate::vms::failure::{Failure, Outcome, fail};
use crate::vms::logical;
use crate::vms::process::PerProcess;

const PROCESSES: usize = 1024;
const CLUSTERS: usize = 256;
/// The byte to lock while giving out entries or names. Those of the entries follow it.
const TABLE_LOCK: u64 = 0;
const STALLED_AFTER: Duration = Duration::from_secs(10);

#[repr(C)]
struct Layout {
    bell: AtomicU32,
    clusters: [clusters::Cluster; CLUSTERS],
    processes: [processes::Entry; PROCESSES],
}

struct Board {
    file: KeptFile,
    layout: &'static Layout,
    /// Shared with the user's group.
    is_shared: bool,
    /// What this process's listener waits for.
    topics: AtomicU32,
    has_listener: Mutex<bool>,
}

/// A process's or cluster's name, filled with zeros.
#[repr(C)]
#[derive(Default)]
struct Name([AtomicU64; 2]);

impl Name {
    const LONGEST: usize = 15;

    fn check(name: &[u8]) -> Outcome<&[u8]> {
        match crate::vms::name::trim(name) {
            name if (1..=Self::LONGEST).contains(&name.len()) => Ok(name),
            _ => fail!(ss::IVLOGNAM, "a name has 1 to {} characters", Self::LONGEST),
        }
    }

    fn get(&self) -> Vec<u8> {
        let bytes = self
            .0
            .iter()
            .flat_map(|word| word.load(SeqCst).to_le_bytes());
        bytes.take_while(|&byte| byte != 0).collect()
    }

    fn set(&self, name: &[u8]) {
        let mut bytes = name.iter().copied();
        for word in &self.0 {
            word.store(
                u64::from_le_bytes([0; 8].map(|_| bytes.next().unwrap_or(0))),
                SeqCst,
            );
        }
    }
}

fn trouble(cause: io::Error) -> Failure {
    let folder = Location::regions_from_env();
    Failure::new(
        Condition::IOERROR,
        format_args!(
            "cannot use the board of processes in {}: {cause}",
            folder.display()
        ),
    )
}

/// The name appears only once the permissions are right, or a death could shut the group out.
fn create(path: &Path, access: Access) -> io::Result<()> {
    let draft = path.with_extension(random().map_err(io::Error::other)?.to_string());
    let named = file::create(&draft, access).and_then(|_| publish::rename_to_new(&draft, path));
    let _ = fs::remove_file(&draft);
    named.or_else(|cause| {
        if path.symlink_metadata().is_ok() {
            Ok(())
        } else {
            Err(cause)
        }
    })
}

impl Board {
    fn get() -> Outcome<&'static Self> {
        static BOARD: PerProcess<OnceLock<Board>> = PerProcess::new(|_| OnceLock::new());
        let board = BOARD.get();
        if let Some(board) = board.get() {
            return Ok(board);
        }
        let opened = Self::open().map_err(trouble)?;
        Ok(board.get_or_init(|| opened))
    }

    fn open() -> io::Result<Self> {
        let is_shared = logical::switch("IQR$SHARE_GROUP").unwrap_or(false);
        let (user, group) = credentials();
        let (name, mode) = match is_shared {
            true => (format!("iqr-board1-group-{group}"), 0o660),
            false => (format!("iqr-board1-user-{user}"), 0o600),
        };
        let folder = std::path::absolute(Location::regions_from_env())?;
        file::make_memory_folder(&folder, is_shared)?;
        let path = folder.join(name);
        let access = Access {
            mode,
            owner: None,
            group: Some(group),
        };
        if !path.exists() {
            create(&path, access)?;
        }
        let refusal =
            |why: &dyn fmt::Display| io::Error::other(format!("{}: {why}", path.display()));
        let file = file::open(&path).map_err(|cause| refusal(&cause))?;
        // Anyone may make a file of that name in /dev/shm.
        let found = file.metadata()?;
        let is_ours = if is_shared {
            found.gid() == group
        } else {
            found.uid() == user
        };
        if !is_ours || found.mode() & 0o777 & !mode != 0 {
            return Err(refusal(&"it is open to others"));
        }
        if !found.is_file() || found.nlink() > 1 {
            return Err(refusal(&"it is not a plain file with one name"));
        }
        let bytes = size_of::<Layout>();
        file::allocate(&file, 0, bytes as u64)?;
        let mut mapping = Mapping::reserve(bytes)?;
        mapping.share(0, bytes, &file)?;
        mapping.open_up(0, bytes)?;
        // SAFETY: the layout is atomic integers, for which any bytes are valid. It is all
        // allocated, and never unmapped.
        let layout = unsafe { &*mapping.base().cast::<Layout>() };
        std::mem::forget(mapping);
        Ok(Self {
            file: KeptFile::keep(path, file)?,
            layout,
            is_shared,
            topics: AtomicU32::new(0),
            has_listener: Mutex::new(false),
        })
    }

    fn claim(&self, bytes: impl IntoIterator<Item = u64>) -> Outcome<Option<Presence>> {
        let claimed = Presence::claim(&self.file, bytes).map_err(trouble)?;
        Ok(claimed.map(|(_, presence)| presence))
    }

    /// Doubt counts as presence.
    fn is_claimed(&self, start: u64, bytes: u64) -> bool {
        Presence::any_within(&self.file, start, bytes).unwrap_or(true)
    }

    fn lock_table(&self) -> Outcome<Presence> {
        let start = Instant::now();
        while start.elapsed() < STALLED_AFTER {
            if let Some(held) = self.claim([TABLE_LOCK])? {
                return Ok(held);
            }
            thread::sleep(Duration::from_millis(1));
        }
        fail!(
            ALLOCLOCK,
            "a stopped process holds {}",
            self.file.path().display()
        );
    }

    fn ring(&self, topic: u32) {
        self.layout.bell.fetch_add(1, SeqCst);
        futex::wake(&self.layout.bell, futex::EVERYONE, topic);
    }

    /// From now on, a ring for `topic` makes this process's waiting threads look again. They may
    /// be asleep on a hub's bell, and older kernels cannot wait on two, so a thread passes it on.
    fn listen(&'static self, topic: u32) -> Outcome<()> {
        const AN_HOUR: Duration = Duration::from_secs(3600);
        self.topics.fetch_or(topic, SeqCst);
        let mut has_listener = lock(&self.has_listener);
        if *has_listener {
            self.ring(self.topics.load(SeqCst));
            return Ok(());
        }
        let work = || loop {
            let seen = self.layout.bell.load(SeqCst);
            EVENTS.get().change(|_| ());
            futex::wait(&self.layout.bell, seen, self.topics.load(SeqCst), AN_HOUR);
        };
        let thread = thread::Builder::new().name("iqr-listener".into());
        spawn_without_signals(thread, work).map_err(trouble)?;
        *has_listener = true;
        Ok(())
    }
}
