//! Runs `make` as a user would, and not as a child of cargo and of another make.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

static PREFIX: OnceLock<PathBuf> = OnceLock::new();

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn as_a_user(program: &str) -> Command {
    let mut command = Command::new(program);
    // ring's build script watches what cargo sets for a test, so the tools would be built again.
    let is_cargos =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_cargos(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.env_remove("OUT_DIR").env_remove("MAKEFLAGS");
    command
}

pub fn install(target: &str, settings: &[String]) {
    let mut make = as_a_user("make");
    make.current_dir(checkout())
        .args(["-f", "packaging/install.mk", target])
        .args(settings);
    let output = make.env_remove("DESTDIR").output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Installed on first use, and removed when the tests end.
pub fn prefix() -> &'static Path {
    extern "C" fn remove() {
        if let Some(prefix) = PREFIX.get() {
            let _ = std::fs::remove_dir_all(prefix);
        }
    }
    PREFIX.get_or_init(|| {
        let folder = tempfile::tempdir().unwrap();
        install("install", &[format!("PREFIX={}", folder.path().display())]);
        // SAFETY: the handler neither panics nor exits.
        unsafe { libc::atexit(remove) };
        folder.keep()
    })
}
