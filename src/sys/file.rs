//! Files held open inside someone else's program.

use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, Ordering};
use std::thread;

use super::process::without_signals;
use super::retry;

/// Tells a file from its copy, even one that reuses its inode number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Identity(pub [u64; 3]);

pub(super) fn identify(descriptor: RawFd) -> io::Result<Identity> {
    identify_at(descriptor, c"", libc::AT_EMPTY_PATH)
}

pub fn identify_path(path: &Path) -> io::Result<Identity> {
    identify_at(
        libc::AT_FDCWD,
        &CString::new(path.as_os_str().as_bytes())?,
        libc::AT_SYMLINK_NOFOLLOW,
    )
}

fn identify_at(descriptor: RawFd, path: &CStr, flags: libc::c_int) -> io::Result<Identity> {
    // SAFETY: zero is valid for every field.
    let mut status: libc::statx = unsafe { std::mem::zeroed() };
    // Asking for the modification time would make the next write update it precisely, at a cost.
    let wanted = libc::STATX_INO | libc::STATX_BTIME;
    // SAFETY: the path is terminated and `status` is writable. A stale descriptor is an error.
    retry(|| unsafe { libc::statx(descriptor, path.as_ptr(), flags, wanted, &mut status) })?;
    let device = u64::from(status.stx_dev_major) << 32 | u64::from(status.stx_dev_minor);
    let born = (status.stx_btime.tv_sec as u64) << 30 | u64::from(status.stx_btime.tv_nsec);
    Ok(Identity([device, status.stx_ino, born]))
}

/// Who may use a hub's files.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub mode: u32,
    pub owner: Option<u32>,
    pub group: Option<u32>,
}

impl Access {
    pub fn like(model: &Metadata) -> Self {
        Self {
            mode: model.mode() & 0o666,
            owner: Some(model.uid()),
            group: Some(model.gid()),
        }
    }

    pub fn apply(self, file: &File) -> io::Result<()> {
        // Only root may give a file away, and a private file's group does not matter.
        if fchown(file, self.owner, self.group).is_err() && self.mode & 0o070 != 0 {
            fchown(file, None, self.group)?;
        }
        file.set_permissions(Permissions::from_mode(self.mode))
    }
}

fn open_with(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file = options
        .read(true)
        .write(true)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW)
        .open(path)?;
    Ok(away_from_standard(file.into())?.into())
}

/// A program that has closed its standard output would print into whatever took that number.
pub fn away_from_standard(descriptor: OwnedFd) -> io::Result<OwnedFd> {
    if descriptor.as_raw_fd() > libc::STDERR_FILENO {
        return Ok(descriptor);
    }
    // SAFETY: duplicates a descriptor that we own.
    let higher =
        retry(|| unsafe { libc::fcntl(descriptor.as_raw_fd(), libc::F_DUPFD_CLOEXEC, 3) })?;
    // SAFETY: the new descriptor has no other owner.
    Ok(unsafe { OwnedFd::from_raw_fd(higher) })
}

pub fn open(path: &Path) -> io::Result<File> {
    open_with(&mut OpenOptions::new(), path)
}

pub fn create(path: &Path, access: Access) -> io::Result<File> {
    let file = open_with(OpenOptions::new().create_new(true), path)?;
    access.apply(&file)?;
    Ok(file)
}

/// Makes the folders that are missing, with at least `mode` whatever the umask. Only the last
/// one gets its right for others to write.
pub fn make_folders(path: &Path, mode: u32) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
    {
        make_folders(parent, mode & 0o755)?;
    }
    match fs::create_dir(path) {
        Err(_) if path.is_dir() => Ok(()),
        made => {
            made?;
            // Not by its name, which someone else may have turned into a link by now.
            let flags = libc::O_DIRECTORY | libc::O_NOFOLLOW;
            let folder = OpenOptions::new()
                .read(true)
                .custom_flags(flags)
                .open(path)?;
            folder.set_permissions(Permissions::from_mode(folder.metadata()?.mode() | mode))
        }
    }
}

/// For regions and boards. As in `/dev/shm`, nobody can remove another user's file from it.
pub fn make_memory_folder(path: &Path, is_shared: bool) -> io::Result<()> {
    make_folders(path, if is_shared { 0o1777 } else { 0o1700 })
}

/// Fails if `to` exists.
pub fn rename_to_new(from: &Path, to: &Path) -> io::Result<()> {
    let (from, to) = (
        CString::new(from.as_os_str().as_bytes())?,
        CString::new(to.as_os_str().as_bytes())?,
    );
    let here = libc::AT_FDCWD;
    // SAFETY: both paths are terminated.
    retry(|| unsafe {
        libc::renameat2(
            here,
            from.as_ptr(),
            here,
            to.as_ptr(),
            libc::RENAME_NOREPLACE,
        )
    })
    .map(drop)
}

/// The kernel would end the program with SIGXFSZ for going past its file size limit.
pub fn check_size_limit(end: u64) -> io::Result<()> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` is writable.
    retry(|| unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) })?;
    if end > limit.rlim_cur {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    Ok(())
}

/// What the file system under `file` has left.
pub fn available_bytes(file: &File) -> io::Result<u64> {
    // SAFETY: zero is valid for every field.
    let mut status: libc::statvfs = unsafe { std::mem::zeroed() };
    // SAFETY: `status` is writable.
    retry(|| unsafe { libc::fstatvfs(file.as_raw_fd(), &mut status) })?;
    Ok(status.f_bavail.saturating_mul(status.f_frsize))
}

/// Extends the file and takes the space now, so that using it cannot fail or raise SIGBUS.
pub fn allocate(file: &File, offset: u64, bytes: u64) -> io::Result<()> {
    check_size_limit(offset + bytes)?;
    loop {
        // SAFETY: no memory is passed.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), offset as _, bytes as _) } {
            0 => return Ok(()),
            libc::EINTR => {}
            error => return Err(io::Error::from_raw_os_error(error)),
        }
    }
}

/// About the whole file.
pub fn advise(file: &File, advice: libc::c_int) -> io::Result<()> {
    // SAFETY: no memory is passed.
    match unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, advice) } {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

thread_local! {
    static HAS_OWN_DESCRIPTORS: Cell<bool> = const { Cell::new(false) };
}

/// For a thread of ours, which runs while the program closes and reuses descriptors: gives it an
/// empty table of its own. Without `close_range` it goes on sharing the program's.
pub fn use_own_descriptors() {
    // SAFETY: takes no pointers, and closes only this thread's copies.
    let result = unsafe {
        libc::syscall(
            libc::SYS_close_range,
            0,
            u32::MAX,
            libc::CLOSE_RANGE_UNSHARE,
        )
    };
    HAS_OWN_DESCRIPTORS.set(result == 0);
}

/// Runs `work` on such a thread, or here if there can be none.
pub fn with_own_descriptors<T: Send>(work: impl Fn() -> T + Sync) -> T {
    thread::scope(|scope| {
        let apart = || {
            use_own_descriptors();
            work()
        };
        match without_signals(|| thread::Builder::new().spawn_scoped(scope, apart)) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}

/// Such a thread opens a kept file for each use, and must not drop one that the program opened.
pub fn has_own_descriptors() -> bool {
    HAS_OWN_DESCRIPTORS.get()
}

/// An open file whose descriptor the program may close and reuse at any time between our calls.
pub struct KeptFile {
    path: PathBuf,
    identity: Identity,
    descriptor: AtomicI32,
}

impl KeptFile {
    pub fn keep(path: PathBuf, file: File) -> io::Result<Self> {
        let identity = identify(file.as_raw_fd())?;
        Ok(Self {
            path,
            identity,
            descriptor: AtomicI32::new(if has_own_descriptors() {
                -1
            } else {
                file.into_raw_fd()
            }),
        })
    }

    pub fn open(path: PathBuf) -> io::Result<Self> {
        let file = open(&path)?;
        Self::keep(path, file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn identity(&self) -> Identity {
        self.identity
    }

    fn require_same(&self, found: Identity) -> io::Result<()> {
        if found != self.identity {
            return Err(io::Error::other(format!(
                "{} was replaced",
                self.path.display()
            )));
        }
        Ok(())
    }

    /// Fails if its path now leads elsewhere. It opens nothing, since a close walks all the file's locks.
    pub fn check_path(&self) -> io::Result<()> {
        self.require_same(identify_path(&self.path)?)
    }

    /// Opens the same file afresh; fails if its path now leads elsewhere.
    pub fn reopen(&self) -> io::Result<File> {
        let file = open(&self.path)?;
        self.require_same(identify(file.as_raw_fd())?)?;
        Ok(file)
    }

    fn owns(&self, descriptor: RawFd) -> bool {
        identify(descriptor).is_ok_and(|identity| identity == self.identity)
    }

    pub fn with<T>(&self, action: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        if has_own_descriptors() {
            return action(&self.reopen()?);
        }
        let mut descriptor = self.descriptor.load(Ordering::Relaxed);
        if !self.owns(descriptor) {
            descriptor = self.reopen()?.into_raw_fd();
            self.descriptor.store(descriptor, Ordering::Relaxed);
        }
        // SAFETY: the descriptor was just seen to be open on our file, and is not closed here.
        action(&ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }))
    }

    /// Fails if another thread had made the descriptor some other file's by the end.
    pub fn with_throughout(&self, action: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        self.with(|file| {
            action(file)?;
            match self.owns(file.as_raw_fd()) {
                true => Ok(()),
                false => Err(io::Error::from_raw_os_error(libc::EBADF)),
            }
        })
    }
}

impl Drop for KeptFile {
    fn drop(&mut self) {
        let descriptor = *self.descriptor.get_mut();
        if self.owns(descriptor) {
            // SAFETY: the descriptor is still ours.
            unsafe { libc::close(descriptor) };
        }
    }
}
