//! Finds what an `#include` meant on VMS.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use iqr::vms::logical;

use crate::file_name::FileName;
use crate::word_list::is_among;

/// Where DEC's compilers, and the queue products, kept their headers.
const SYSTEM_DEVICES: &str = "sys$library sys$share sys$common sys$sysroot decc$library_include \
    decc$system_include decc$include vaxc$include c$include alpha$library gnu_cc_include iqr$lib";

#[derive(Debug, Default)]
pub struct Search {
    /// `-iquote`.
    pub quoted: Vec<PathBuf>,
    /// `-I`.
    pub own: Vec<PathBuf>,
    /// Their headers are never translated.
    pub system: Vec<PathBuf>,
    /// What `-D` defines.
    pub macros: Vec<(Vec<u8>, Vec<u8>)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Header {
    pub name: Vec<u8>,
    pub is_quoted: bool,
}

#[derive(Debug, Clone)]
pub enum Found {
    /// One of the program's files.
    Own {
        path: PathBuf,
        as_written: bool,
    },
    /// A system header, and the name that finds it.
    System(Vec<u8>),
    /// The name without its device, folder and version, in lower case.
    Missing(Vec<u8>),
    Bad(String),
}

impl Search {
    /// `main` is the source that is being compiled.
    pub fn find(&self, header: &Header, includer: &Path, main: &Path) -> Found {
        let name = as_path(&header.name);
        let mut own: Vec<&Path> = Vec::new();
        if header.is_quoted {
            own.push(folder_of(includer));
            own.extend(self.quoted.iter().map(PathBuf::as_path));
        }
        own.extend(self.own.iter().map(PathBuf::as_path));
        if let Some(path) = own
            .iter()
            .map(|folder| folder.join(name))
            .find(|p| p.is_file())
        {
            return Found::Own {
                path,
                as_written: true,
            };
        }

        let respelled = |folders: &[&Path], name: &Path| {
            let path = folders.iter().find_map(|folder| find_below(folder, name))?;
            Some(Found::Own {
                path,
                as_written: false,
            })
        };
        if self.is_system(name) {
            // "types.h" beside TYPES.H means that file, but "time.h" beside Time.h does not.
            let nearby = header.is_quoted.then(|| respelled(&own, name)).flatten();
            let from_vms = |found: &Found| match found {
                Found::Own { path, .. } => looks_like_vms(path) && path != includer,
                _ => false,
            };
            return nearby
                .filter(from_vms)
                .unwrap_or(Found::System(header.name.clone()));
        }

        // VAX C also looked in the default folder.
        if header.is_quoted {
            own.extend([folder_of(main), Path::new("")]);
        }
        let (device, plain) = split_specification(&header.name);
        let typed = with_default_type(plain);
        if let Some(found) = self.window_header(&header.name) {
            return found;
        }
        let mut undefined = None;
        if plain.len() < header.name.len() {
            match logical::file_path(&header.name, Some("h")) {
                Ok(path) => {
                    let folders = [&[Path::new("")], &own[..]].concat();
                    if let Some(found) = respelled(&folders, &path) {
                        return found;
                    }
                }
                Err(cause) => undefined = Some(cause.to_string()),
            }
            if !is_among(SYSTEM_DEVICES, device.to_ascii_lowercase()) {
                let cause = undefined.unwrap_or_else(|| "there is no such file".into());
                return self.system_header(&typed).unwrap_or(Found::Bad(cause));
            }
        }
        respelled(&own, as_path(plain))
            .or_else(|| respelled(&own, as_path(&typed)))
            .or_else(|| self.system_header(&typed))
            .or_else(|| {
                // DEC C reads the first part of a Unix path as a logical name.
                let (first, rest) = typed.split_at(typed.iter().position(|&byte| byte == b'/')?);
                respelled(
                    &[Path::new(&logical::translate(first)?)],
                    as_path(&rest[1..]),
                )
            })
            .unwrap_or_else(|| Found::Missing(without_version(&typed).to_ascii_lowercase()))
    }

    /// `#include stdio` named a module of a text library.
    pub fn find_module(&self, module: &[u8], includer: &Path, main: &Path) -> Found {
        let is_plain = split_specification(module).1 == module;
        let header = Header {
            name: if is_plain {
                with_default_type(module)
            } else {
                module.to_vec()
            },
            is_quoted: true,
        };
        self.find(&header, includer, main)
    }

    /// DECwindows kept the headers of X and Motif together.
    fn window_header(&self, name: &[u8]) -> Option<Found> {
        let lower = name.to_ascii_lowercase();
        let (_, file) = lower.strip_prefix(b"decw$include")?.split_first()?;
        let mut places = self
            .system
            .iter()
            .flat_map(|folder| ["X11", "Xm", "Mrm"].map(|part| (folder, part)));
        places.find_map(|(folder, part)| {
            let path = find_below(folder, &Path::new(part).join(as_path(file)))?;
            Some(Found::System(
                path.strip_prefix(folder)
                    .ok()?
                    .as_os_str()
                    .as_bytes()
                    .to_vec(),
            ))
        })
    }

    fn is_system(&self, name: &Path) -> bool {
        self.system.iter().any(|folder| folder.join(name).is_file())
    }

    fn system_header(&self, name: &[u8]) -> Option<Found> {
        let lower = without_version(name).to_ascii_lowercase();
        self.is_system(as_path(&lower))
            .then_some(Found::System(lower))
    }
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

pub fn looks_like_vms(file: &Path) -> bool {
    let name = FileName::of(file);
    name.version.is_some() || name.file_type.iter().any(u8::is_ascii_uppercase)
}

/// The device and the file of `DEVICE:[FOLDER]FILE`. For `LIBRARY(MODULE)`, the file is the module.
fn split_specification(name: &[u8]) -> (&[u8], &[u8]) {
    let colon = name.iter().position(|&byte| byte == b':');
    let device = &name[..colon.unwrap_or(0)];
    let name = name.strip_suffix(b")").unwrap_or(name);
    let start = name.iter().rposition(|byte| b":](".contains(byte));
    (device, &name[start.map_or(0, |at| at + 1)..])
}

fn without_version(name: &[u8]) -> &[u8] {
    name.split(|&byte| byte == b';').next().unwrap_or(name)
}

fn with_default_type(name: &[u8]) -> Vec<u8> {
    let plain = without_version(name);
    match FileName::of(as_path(plain)).file_type {
        [] if !plain.ends_with(b".") => [plain, b".h", &name[plain.len()..]].concat(),
        _ => name.to_vec(),
    }
}

/// The file `name`, with each part in any letter case.
fn find_below(folder: &Path, name: &Path) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for part in name.components() {
        let exact = path.join(part);
        path = match part {
            Component::Normal(part) if !exact.exists() => {
                let found = logical::find(&Path::new(".").join(&path), part.as_bytes())?;
                path.join(found.file_name()?)
            }
            _ => exact,
        };
    }
    path.is_file().then_some(path)
}
