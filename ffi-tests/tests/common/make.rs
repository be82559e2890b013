//! Runs `make` as a user would, and not as a child of cargo and of another make.

use std::process::Command;

pub fn command() -> Command {
    as_a_user("make")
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
