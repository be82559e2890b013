//! A new hub that is filled out of sight, and appears whole or not at all.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, lchown};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::hub::container::{Container, sync_way_to};
use crate::hub::{Hub, HubConfig, Location};
use crate::journal::Need;
use crate::journal::disk::Disk;
use crate::sys::file::make_folders;
use crate::sys::kept::KeptFile;
use crate::sys::publish;
use crate::{Error, ErrorKind, Result};

/// Who a hub belongs to.
#[derive(Clone, Copy, Default)]
pub struct Ownership {
    pub user: Option<u32>,
    pub group: Option<u32>,
}

impl Ownership {
    pub fn like(model: &fs::Metadata) -> Self {
        Self {
            user: Some(model.uid()),
            group: (model.mode() & 0o020 != 0).then(|| model.gid()),
        }
    }
}

pub struct Draft {
    name: String,
    target: PathBuf,
    user: Option<u32>,
    workshop: Workshop,
    pub disk: Arc<dyn Disk>,
}

/// A hidden folder beside the target. The next draft of that name clears an abandoned one away.
struct Workshop {
    path: PathBuf,
    location: Location,
    _lock: File,
}

impl Drop for Workshop {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

fn lock_folder(path: &Path) -> io::Result<File> {
    let folder = File::open(path)?;
    folder.try_lock()?;
    match fs::symlink_metadata(path)?.ino() == folder.metadata()?.ino() {
        true => Ok(folder),
        false => Err(io::ErrorKind::WouldBlock.into()),
    }
}

impl Workshop {
    fn open(path: PathBuf) -> io::Result<Self> {
        if path.exists() {
            let _abandoned = lock_folder(&path)?;
            fs::remove_dir_all(&path)?;
        }
        DirBuilder::new().mode(0o700).create(&path)?;
        let lock = lock_folder(&path)?;
        Ok(Self {
            location: Location {
                regions: path.join("regions"),
                containers: path.join("hubs"),
            },
            path,
            _lock: lock,
        })
    }
}

fn exists(target: &Path) -> Error {
    Error::new(
        ErrorKind::HubExists,
        format!("{} exists already", target.display()),
    )
}

impl Draft {
    pub fn begin(
        location: &Location,
        name: &str,
        ownership: Ownership,
        replace: bool,
    ) -> Result<Self> {
        let target = location.folder_of(name)?;
        if !replace && fs::read_dir(&target).is_ok_and(|mut files| files.next().is_some()) {
            return Err(exists(&target));
        }
        // A container may be a link to another disk.
        let target = fs::canonicalize(&target).unwrap_or(target);
        let path = target.with_file_name(format!(".draft-{name}"));
        let mode = if ownership.group.is_some() {
            0o755
        } else {
            0o700
        };
        let workshop =
            make_folders(&location.containers, mode).and_then(|()| Workshop::open(path.clone()));
        let workshop = workshop.map_err(|cause| match cause.kind() {
            io::ErrorKind::WouldBlock => Error::new(
                ErrorKind::HubInUse,
                format!("another command is making hub {name}"),
            ),
            _ => Error::io(format_args!("create {}", path.display()), &cause),
        })?;
        Hub::create(
            &workshop.location,
            name,
            &HubConfig {
                group: ownership.group,
                ..HubConfig::default()
            },
        )?;
        let disk = Container::open(&workshop.location, name)?.disk;
        Ok(Self {
            name: name.into(),
            target,
            user: ownership.user,
            workshop,
            disk,
        })
    }

    pub fn location(&self) -> &Location {
        &self.workshop.location
    }

    /// An empty file, which goes when the draft does.
    pub fn blank_file(&self) -> Result<KeptFile> {
        let path = self.workshop.path.join("blank");
        File::create(&path)
            .and_then(|_| KeptFile::open(path.clone()))
            .map_err(|cause| Error::io(format_args!("create {}", path.display()), &cause))
    }

    /// Proves that the hub attaches, and gives it the spare segments that let readers drain it.
    /// Gives the container's limit, if that had to be raised for them.
    fn try_out(&self) -> Result<Option<u64>> {
        let (location, mut raised_limit) = (&self.workshop.location, None);
        loop {
            let hub = Hub::attach(location, &self.name)?;
            let has_room = |need| match hub.core().journal.lock_with_room(0, need) {
                Err(error) if error.kind() == ErrorKind::ContainerFull => Ok(false),
                room => room.map(|_| true),
            };
            let can_drain = has_room(Need::Growth { messages: 0 })? || has_room(Need::Cleaning)?;
            let mut info = hub.info()?;
            drop(hub);
            Hub::remove_region(location, &self.name)?;
            if can_drain {
                return Ok(raised_limit);
            }
            let limit = info.container_bytes.max(info.config.max_container_bytes) / 2 * 3;
            (info.config.max_container_bytes, raised_limit) = (limit, Some(limit));
            Hub::configure(location, &self.name, &info.config)?;
        }
    }

    /// Only root may give files away. Anyone else keeps them.
    fn hand_over(&self) -> io::Result<()> {
        let folder = self.disk.folder();
        if self
            .user
            .is_some_and(|user| fs::metadata(folder).is_ok_and(|folder| folder.uid() != user))
        {
            for path in self
                .disk
                .names()?
                .iter()
                .map(|name| folder.join(name))
                .chain([folder.into()])
            {
                if lchown(&path, self.user, None).is_ok() {
                    File::open(path)?.sync_all()?;
                }
            }
        }
        Ok(())
    }

    /// With `replacing`, the location of a hub of this name that is to give way. Gives what
    /// `try_out` does.
    pub fn publish(self, replacing: Option<&Location>) -> Result<Option<u64>> {
        let raised_limit = self.try_out()?;
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::DirectoryNotEmpty => exists(&self.target),
            _ => Error::io(format_args!("create {}", self.target.display()), &cause),
        };
        self.hand_over().map_err(failed)?;
        if let Some(location) = replacing {
            let old = match Container::open(location, &self.name) {
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::ContainerDamaged | ErrorKind::HubNotFound
                    ) =>
                {
                    None
                }
                old => Some(old?),
            };
            old.as_ref().map_or(Ok(()), Container::require_unused)?;
            publish::exchange(self.disk.folder(), &self.target).map_err(failed)?;
            let _ = old.as_ref().map(Container::discard_region);
        } else {
            fs::rename(self.disk.folder(), &self.target).map_err(failed)?;
        }
        sync_way_to(&self.target)
            .map(|()| raised_limit)
            .map_err(|cause| {
                // A power cut could bring the old hub back, so its files must stay.
                std::mem::forget(self.workshop);
                let detail = format!(
                    "hub {} was made, but that may not survive a power cut: {cause}",
                    self.name
                );
                Error::new(ErrorKind::OutcomeUnknown, detail)
            })
    }
}
