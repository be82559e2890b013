//! Where hubs live.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs, io};

use crate::{Error, ErrorKind, Result};

const MAX_NAME_BYTES: usize = 48;

/// The folders that hold containers and regions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub containers: PathBuf,
    pub regions: PathBuf,
}

/// The variable `IQR_suffix`, or `IQR$suffix` as VMS spelled it.
fn setting(suffix: &str) -> Option<OsString> {
    ["IQR_", "IQR$"].iter().find_map(|prefix| {
        env::var_os(format!("{prefix}{suffix}")).filter(|value| !value.is_empty())
    })
}

fn state_folder() -> Option<PathBuf> {
    let from_xdg = env::var_os("XDG_STATE_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute());
    from_xdg.or_else(|| {
        Some(
            env::home_dir()
                .filter(|home| home.is_absolute())?
                .join(".local/state"),
        )
    })
}

/// No such name can lead out of a folder or be taken for an option.
fn is_hub_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && !name.starts_with(['.', '-'])
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_$.-".contains(&byte))
}

impl Location {
    /// From `IQR_QQQQ` and `IQR_REGION_DIR`, or their `$` spellings.
    pub fn from_env() -> Result<Self> {
        let containers = setting("QQQQ")
            .map(PathBuf::from)
            .or_else(|| Some(state_folder()?.join("iqr")));
        let unset = || {
            Error::new(
                ErrorKind::InvalidArgument,
                "this user has no home folder; set IQR_QQQQ to the folder for hubs",
            )
        };
        Ok(Self {
            containers: containers.ok_or_else(unset)?,
            regions: Self::regions_from_env(),
        })
    }

    /// For one who names the folder of containers itself.
    pub fn regions_from_env() -> PathBuf {
        setting("REGION_DIR").unwrap_or("/dev/shm".into()).into()
    }

    /// The value of `IQRHUB`, or `NoDefaultHub`.
    pub fn default_hub() -> Result<String> {
        let name = env::var_os("IQRHUB")
            .filter(|name| !name.is_empty())
            .or_else(|| setting("HUB"));
        let name = name.ok_or_else(|| {
            Error::new(
                ErrorKind::NoDefaultHub,
                "no hub was named, and IQRHUB is not set",
            )
        })?;
        Ok(name.to_string_lossy().into_owned())
    }

    /// The hubs here, sorted.
    pub fn hubs(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(&self.containers) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|cause| {
                Error::io(format_args!("list {}", self.containers.display()), &cause)
            })?,
        };
        let folders = entries
            .flatten()
            .filter(|entry| super::container::looks_like_one(&entry.path()));
        let mut names: Vec<String> = folders
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| is_hub_name(name))
            .collect();
        names.sort();
        Ok(names)
    }

    /// In memory, and gone when the folder is dropped.
    #[cfg(test)]
    pub(crate) fn scratch() -> (tempfile::TempDir, Self) {
        let folder = tempfile::tempdir_in("/dev/shm").unwrap();
        let location = Self {
            containers: folder.path().into(),
            regions: folder.path().into(),
        };
        (folder, location)
    }

    /// Makes a hub with the default settings, and attaches it.
    #[cfg(test)]
    pub(crate) fn new_hub(&self, name: &str) -> super::Hub {
        super::Hub::create(self, name, &super::HubConfig::default()).unwrap();
        super::Hub::attach(self, name).unwrap()
    }

    /// Absolute, since the program may change its working folder.
    pub(super) fn folder_of(&self, hub: &str) -> Result<PathBuf> {
        if !is_hub_name(hub) {
            let detail = format!(
                "a hub's name has 1 to {MAX_NAME_BYTES} letters, digits or `_$.-`, and does not start with `.` or `-`"
            );
            return Err(Error::new(ErrorKind::BadHubName, detail));
        }
        std::path::absolute(self.containers.join(hub))
            .map_err(|cause| Error::io("find the working folder", &cause))
    }
}
