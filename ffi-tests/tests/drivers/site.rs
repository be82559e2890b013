//! A folder in which the installed drivers build programs, with a hub of its own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use iqr::hub::{Hub, HubConfig, Location};
use tempfile::TempDir;

pub use crate::make::{checkout, prefix};

pub const LEVELS: [&str; 2] = ["-O0", "-O2"];
/// Turns a hang into a failure.
const TIME_LIMIT: &str = "100";

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

pub struct Site {
    folder: TempDir,
}

impl Site {
    /// With the default hub, `TEST`.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["work", "tmp"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        let site = Self { folder };
        Hub::create(&site.location(), "TEST", &HubConfig::default()).unwrap();
        site
    }

    /// With a copy of a file of the checkout, or of all that is in one of its folders.
    pub fn with(sample: &str) -> Self {
        let site = Self::new();
        let sample = checkout().join(sample);
        let contents = if sample.is_dir() { "/." } else { "" };
        site.ok(&format!("cp -R '{}{contents}' .", sample.display()));
        site
    }

    pub fn location(&self) -> Location {
        Location {
            containers: self.folder.path().join("containers"),
            regions: self.folder.path().join("regions"),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// A bash script, with the installed programs first in `PATH`.
    pub fn command(&self, script: &str) -> Command {
        let path = std::env::var("PATH").unwrap();
        let location = self.location();
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", TIME_LIMIT]);
        command.args(["bash", "-e", "-o", "pipefail", "-c", script]);
        command.current_dir(self.path("")).env_clear();
        command.env("PATH", format!("{}/bin:{path}", prefix().display()));
        command.env("TMPDIR", self.folder.path().join("tmp"));
        command.env("HOME", self.path(""));
        command.env("IQR_QQQQ", location.containers);
        command.env("IQR_REGION_DIR", location.regions);
        command.env("IQRHUB", "TEST").env("TZ", "EST5");
        command
    }

    /// However the script ends, it must leave no scratch file.
    #[track_caller]
    pub fn run(&self, script: &str) -> Output {
        let output = self.command(script).output().unwrap();
        let left: Vec<_> = fs::read_dir(self.folder.path().join("tmp"))
            .unwrap()
            .collect();
        assert!(left.is_empty(), "{script} left {left:?}");
        output
    }

    /// Gives what the script printed. It must succeed, and say nothing on standard error.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let output = self.run(script);
        let (printed, complaints) = (text(&output.stdout), text(&output.stderr));
        assert!(
            output.status.success() && complaints.is_empty(),
            "{script}: {}\n{printed}{complaints}",
            output.status
        );
        printed
    }

    /// Gives the standard error of a script that must succeed.
    #[track_caller]
    pub fn warnings(&self, script: &str) -> String {
        let output = self.run(script);
        let complaints = text(&output.stderr);
        assert!(output.status.success(), "{script}: {complaints}");
        complaints
    }

    /// Gives the standard error of a script that must end with status 1.
    #[track_caller]
    pub fn fails(&self, script: &str) -> String {
        let output = self.run(script);
        let complaints = text(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{script}: {complaints}");
        complaints
    }

    /// Runs `build` with each level and `-o program`, then the program, which must print `expected`.
    #[track_caller]
    pub fn prints(&self, build: &str, expected: &str) {
        for level in LEVELS {
            let printed = self.ok(&format!("{build} {level} -o program; ./program"));
            assert_eq!(printed, expected, "{build} {level}");
        }
    }
}
