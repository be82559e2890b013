//! Making, opening and identifying files.

use std::ffi::{CStr, CString};
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use super::retry;

/// Tells a file from its copy, even one that reuses its inode number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Identity(pub [u64; 3]);

pub(super) fn identify(descriptor: RawFd) -> io::Result<Identity> {
    identify_at(descriptor, c"", libc::AT_EMPTY_PATH)
}

pub(super) fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

pub fn identify_path(path: &Path) -> io::Result<Identity> {
    identify_at(libc::AT_FDCWD, &c_path(path)?, libc::AT_SYMLINK_NOFOLLOW)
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
pub(super) fn away_from_standard(descriptor: OwnedFd) -> io::Result<OwnedFd> {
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
