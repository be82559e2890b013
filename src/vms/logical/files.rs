//! From a VMS file specification to a path.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::translate_or_standard;
use crate::vms::name::trim;

/// For one specification, search lists included.
const MAX_TRANSLATIONS: usize = 200;
/// Linux's own limit on a path.
const MAX_SPECIFICATION: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadFile {
    #[error("logical name {0} is not defined: set an environment variable of that name")]
    Undefined(String),
    #[error("logical name {0} is defined in terms of itself")]
    Circular(String),
    #[error("\"{0}\" is not a file specification: {1}")]
    Malformed(String, &'static str),
}

fn shown(text: &[u8]) -> String {
    text[..text.len().min(255)].escape_ascii().to_string()
}

/// `NAME.TYPE;3` as its name and version. `;` alone, and `;0`, mean the highest.
fn split_version(name: &[u8]) -> (&[u8], Option<u32>) {
    let Some(at) = name.iter().rposition(|&byte| byte == b';') else {
        return (name, None);
    };
    match str::from_utf8(&name[at + 1..]).map(|digits| (digits, digits.parse())) {
        Ok(("", _) | (_, Ok(0))) => (&name[..at], None),
        Ok((_, Ok(version))) => (&name[..at], Some(version)),
        _ => (name, None),
    }
}

/// The entry of `folder` called `name`, in any letter case. It has the version that `name` asks
/// for if there is such a file, and otherwise the highest; a file with no version is the newest.
pub fn find(folder: &Path, name: &[u8]) -> Option<PathBuf> {
    let exact = folder.join(OsStr::from_bytes(name));
    if !name.is_empty() && exact.exists() {
        return Some(exact);
    }
    // VMS wrote a dot even when there was no type.
    fn bare(name: &[u8]) -> &[u8] {
        name.strip_suffix(b".").unwrap_or(name)
    }
    let (stem, wanted) = split_version(name);
    let listed = if folder.as_os_str().is_empty() {
        Path::new(".")
    } else {
        folder
    };
    let entries = fs::read_dir(listed).ok()?.flatten();
    let ranked = entries.filter_map(|entry| {
        let entry = entry.file_name();
        let (found, version) = split_version(entry.as_bytes());
        let rank = (
            version == wanted,
            version.unwrap_or(u32::MAX),
            found == stem,
        );
        let same = bare(found).eq_ignore_ascii_case(bare(stem));
        same.then_some((rank, entry))
    });
    ranked.max().map(|(_, entry)| folder.join(entry))
}

/// The path for a VMS file specification. `default_type`, with or without its dot, is added to a
/// name that has no type. A Unix path, or a name that exists as written, is left alone.
pub fn file_path(spec: &[u8], default_type: Option<&str>) -> Result<PathBuf, BadFile> {
    let spec = trim(spec).trim_ascii_start();
    if spec.is_empty() || spec.len() > MAX_SPECIFICATION {
        return Err(BadFile::Malformed(shown(spec), "it is empty or too long"));
    }
    let as_written = Path::new(OsStr::from_bytes(spec));
    if as_written.exists() && !as_written.is_dir() {
        return Ok(as_written.into());
    }
    let default_type = default_type.map(|kind| kind.trim_start_matches('.'));
    resolve(
        spec,
        default_type.filter(|kind| !kind.is_empty()),
        &Cell::new(0),
    )
}

/// Whether a bare file name may be translated. No program means these variables of a Linux login.
fn is_logical_name(name: &[u8]) -> bool {
    const OF_LINUX: &str = "_ DISPLAY EDITOR HISTFILE HOME HOSTNAME LANG LANGUAGE LOGNAME MAIL \
        OLDPWD PAGER PATH PWD SHELL SHLVL TERM TMPDIR TZ USER VISUAL";
    let is_of_linux = OF_LINUX
        .split(' ')
        .any(|own| name.eq_ignore_ascii_case(own.as_bytes()));
    let allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$-".contains(byte);
    !name.is_empty() && !is_of_linux && name.iter().all(allowed)
}

fn resolve(
    spec: &[u8],
    default_type: Option<&str>,
    translations: &Cell<usize>,
) -> Result<PathBuf, BadFile> {
    if spec.contains(&b'/') || spec == b"." || spec == b".." {
        return Ok(OsStr::from_bytes(spec).into());
    }
    let malformed = |why| BadFile::Malformed(shown(spec), why);
    let follow = |name: &[u8], value: &[u8], default_type| match translations
        .replace(translations.get() + 1)
    {
        MAX_TRANSLATIONS.. => Err(BadFile::Circular(shown(name))),
        _ => resolve(value.trim_ascii(), default_type, translations),
    };
    if is_logical_name(spec)
        && let Some(value) = translate_or_standard(spec)
        && !value.as_bytes().eq_ignore_ascii_case(spec)
    {
        return follow(spec, value.as_bytes(), default_type);
    }
    let Some(colon) = spec.iter().position(|&byte| byte == b':') else {
        return below(PathBuf::new(), spec, default_type).map_err(malformed);
    };
    let (device, rest) = (&spec[..colon], &spec[colon + 1..]);
    if rest.starts_with(b":") {
        return Err(malformed("there are no DECnet nodes here"));
    }
    let Some(value) = translate_or_standard(device) else {
        return match &*device.to_ascii_uppercase() {
            b"NL" | b"NLA0" | b"_NL" | b"_NLA0" => Ok("/dev/null".into()),
            _ => Err(BadFile::Undefined(shown(device))),
        };
    };
    // In a search list the first place that has the file wins, and a new file goes in the first.
    let value = value.into_vec();
    let is_list = !Path::new(OsStr::from_bytes(&value)).exists();
    let mut first = None;
    for place in value.split(|&byte| is_list && byte == b',') {
        let path = match rest {
            [] => follow(device, place, default_type)?,
            _ => below(follow(device, place, None)?, rest, default_type).map_err(malformed)?,
        };
        if path.exists() {
            return Ok(path);
        }
        first.get_or_insert(path);
    }
    first.ok_or_else(|| BadFile::Undefined(shown(device)))
}

/// Follows `[A.B]NAME.TYPE;3` down from `path`.
fn below(
    mut path: PathBuf,
    spec: &[u8],
    default_type: Option<&str>,
) -> Result<PathBuf, &'static str> {
    let mut name = spec;
    while let [b'[' | b'<', rest @ ..] = name {
        let end = rest.iter().position(|byte| b"]>".contains(byte));
        let (folders, after) = rest.split_at(end.ok_or("a bracket is not closed")?);
        for folder in folders.split(|&byte| byte == b'.') {
            match folder {
                b"" | b"000000" => {}
                _ if folder.iter().all(|&byte| byte == b'-') => {
                    path.extend(folder.iter().map(|_| ".."))
                }
                _ => {
                    path =
                        find(&path, folder).unwrap_or_else(|| path.join(OsStr::from_bytes(folder)))
                }
            }
        }
        name = &after[1..];
    }
    if name.is_empty() {
        return Ok(if path.as_os_str().is_empty() {
            ".".into()
        } else {
            path
        });
    }
    // A file name given with the terminal or the null device means nothing.
    if ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/null"]
        .iter()
        .any(|device| path == Path::new(device))
    {
        return Ok(path);
    }
    let (stem, _) = split_version(name);
    let mut typed = stem.to_vec();
    if let Some(kind) = default_type.filter(|_| !stem.contains(&b'.')) {
        typed.extend([b".", kind.as_bytes()].concat());
    }
    let with_version = [&typed, &name[stem.len()..]].concat();
    let untyped = || find(&path, name).filter(|found| !found.is_dir());
    let existing = find(&path, &with_version).or_else(untyped);
    let new_name = typed
        .strip_suffix(b".")
        .filter(|name| !name.is_empty())
        .unwrap_or(&typed);
    Ok(existing.unwrap_or_else(|| path.join(OsStr::from_bytes(new_name))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_found_in_any_case_and_by_version() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["A.DAT;2", "A.DAT;10", "b.dat", "B.DAT;7", "NOTYPE.;1"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        for (asked, found) in [
            ("a.dat", "A.DAT;10"),
            ("a.dat;2", "A.DAT;2"),
            ("A.DAT;0", "A.DAT;10"),
            ("B.DAT", "b.dat"),
            ("b.dat;7", "B.DAT;7"),
            ("notype", "NOTYPE.;1"),
        ] {
            assert_eq!(
                find(folder.path(), asked.as_bytes()),
                Some(folder.path().join(found))
            );
        }
        assert_eq!(find(folder.path(), b"a"), None);
    }

    #[test]
    fn specifications_become_paths() {
        for (spec, path) in [
            ("[.SRC.Vms]TIME.RS;4", "src/vms/time.rs"),
            ("sys$disk:[]new  ", "./new.DAT"),
            ("[--.X]NEW.;1", "../../X/NEW"),
            ("NL:", "/dev/null"),
            ("SYS$OUTPUT", "/dev/stdout"),
            ("TT:REPORT.LIS", "/dev/stdout"),
            ("some/Path", "some/Path"),
            (
                "CARGO_MANIFEST_DIR:cargo.TOML",
                concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"),
            ),
        ] {
            assert_eq!(
                file_path(spec.as_bytes(), Some(".DAT")),
                Ok(path.into()),
                "{spec}"
            );
        }
        let undefined = BadFile::Undefined("NO$SUCH".into());
        assert_eq!(file_path(b"NO$SUCH:F.DAT", None), Err(undefined));
        for spec in ["", "[A.B", "NODE::F"] {
            assert!(matches!(
                file_path(spec.as_bytes(), None),
                Err(BadFile::Malformed(..))
            ));
        }
    }
}
