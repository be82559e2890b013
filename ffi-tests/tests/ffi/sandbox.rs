//! A folder in which programs are built and run, with hubs of its own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use iqr::hub::{Hub, HubConfig, Location};
use tempfile::TempDir;

use crate::installation::{Linking, checkout, pkg_config, prefix, quietly, source};

pub const STRICT_C: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];
/// Turns a hang into a failure.
const TIME_LIMIT: &str = "180";

pub struct Sandbox {
    folder: TempDir,
    location: Location,
}

impl Sandbox {
    /// With the default hub, `TEST`.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let location = Location {
            containers: folder.path().join("containers"),
            regions: folder.path().join("regions"),
        };
        let sandbox = Self { folder, location };
        sandbox.create_hub("TEST", |_| {});
        sandbox
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn create_hub(&self, name: &str, change: impl FnOnce(&mut HubConfig)) {
        let mut config = HubConfig::default();
        change(&mut config);
        Hub::create(&self.location, name, &config).unwrap();
    }

    pub fn attach(&self) -> Hub {
        Hub::attach(&self.location, "TEST").unwrap()
    }

    /// The program takes the name of the first source.
    pub fn build(
        &self,
        compiler: &str,
        options: &[&str],
        sources: &[PathBuf],
        linking: Linking,
    ) -> PathBuf {
        let program = self.path().join(sources[0].file_stem().unwrap());
        let mut command = Command::new(compiler);
        command
            .current_dir(self.path())
            .arg("-g")
            .args(pkg_config(&["--cflags"]))
            .args(options);
        quietly(
            command
                .args(sources)
                .arg("-o")
                .arg(&program)
                .args(linking.options()),
        );
        program
    }

    /// Builds `c/NAME.c` with the tests' support code.
    pub fn build_c(&self, name: &str, options: &[&str], linking: Linking) -> PathBuf {
        let sources = [&format!("c/{name}.c"), "c/support.c", "c/children.c"].map(source);
        self.build("cc", &[&STRICT_C, options].concat(), &sources, linking)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command
            .args(["--signal=KILL", TIME_LIMIT])
            .arg(program)
            .current_dir(self.path());
        // Cargo's search path would lead to a library that was not installed.
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
            .env("IQR_QQQQ", &self.location.containers)
            .env("IQR_REGION_DIR", &self.location.regions);
        command.env("IQRHUB", "TEST").env("TZ", "EST5");
        command
    }

    /// With the installed utilities on its path.
    pub fn command_with_tools(&self, program: impl AsRef<OsStr>) -> Command {
        let path = std::env::var("PATH").unwrap();
        let mut command = self.command(program);
        let (installed, unpacked) = (prefix().join("bin"), checkout().join("target/tools"));
        command.env(
            "PATH",
            format!("{}:{path}:{}", installed.display(), unpacked.display()),
        );
        command
    }

    pub fn valgrind(&self, program: &Path, leak_check: &str) -> String {
        let mut valgrind = self.command("valgrind");
        valgrind.args([
            "--quiet",
            "--error-exitcode=99",
            "--vgdb=no",
            "--show-leak-kinds=definite",
        ]);
        valgrind.args([
            "--errors-for-leak-kinds=definite",
            &format!("--leak-check={leak_check}"),
        ]);
        quietly(valgrind.arg(program))
    }

    pub fn run(&self, program: &Path, arguments: &[&str]) -> String {
        quietly(self.command(program).args(arguments))
    }
}
