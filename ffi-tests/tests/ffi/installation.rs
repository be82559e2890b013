//! The installed library, and the compilers that use it.

use std::path::{Path, PathBuf};
use std::process::Command;

pub use crate::make::{checkout, prefix};

#[derive(Clone, Copy)]
pub enum Linking {
    Shared,
    Static,
}

pub fn source(name: &str) -> PathBuf {
    checkout().join("ffi-tests").join(name)
}

/// Gives what the command printed. It must succeed, and say nothing on standard error.
pub fn quietly(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && complaints.is_empty(),
        "{command:?}: {}\n{complaints}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

pub fn pkg_config(options: &[&str]) -> Vec<String> {
    let mut command = Command::new("pkg-config");
    command
        .env("PKG_CONFIG_PATH", prefix().join("lib/pkgconfig"))
        .args(options)
        .arg("iqr");
    quietly(&mut command)
        .split_whitespace()
        .map(String::from)
        .collect()
}

impl Linking {
    pub const BOTH: [Self; 2] = [Self::Shared, Self::Static];

    pub fn options(self) -> Vec<String> {
        let mut options = pkg_config(&["--libs", "--static"]);
        match self {
            Self::Shared => options.push(format!("-Wl,-rpath,{}/lib", prefix().display())),
            Self::Static => {
                *options.iter_mut().find(|o| *o == "-liqr").unwrap() = "-l:libiqr.a".into()
            }
        }
        options
    }
}

/// The names that `nm` lists with these options.
pub fn symbols(file: &Path, options: &[&str]) -> Vec<String> {
    let listing = quietly(
        Command::new("nm")
            .arg("--format=just-symbols")
            .args(options)
            .arg(file),
    );
    listing.lines().map(String::from).collect()
}
