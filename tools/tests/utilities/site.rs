//! A private installation, and a shell to type at.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use iqr::dmq::{Group, GroupId};
use iqr::hub::{Hub, Location, Message};
use iqr::mq::{Family, Manager};
use tempfile::TempDir;

const LINKS: &str = "iqr iqu qit dqit dmpque dmpqlck iqr_test tcpiqr tcpiqrstat rtrdbs dmprtr lstrtr \
     crtmqm strmqm endmqm dltmqm dspmq runmqsc runmqlsr runmqtrm cmlqueued";

pub struct Site(TempDir);

impl Site {
    pub fn empty() -> Self {
        Self::in_folder(TempDir::new().unwrap())
    }

    /// For tests that sync a great deal.
    pub fn in_memory() -> Self {
        Self::in_folder(TempDir::new_in("/dev/shm").unwrap())
    }

    fn in_folder(folder: TempDir) -> Self {
        let site = Self(folder);
        for folder in ["bin", "hubs", "regions"] {
            fs::create_dir(site.path(folder)).unwrap();
        }
        for link in LINKS.split(' ') {
            symlink(env!("CARGO_BIN_EXE_iqr"), site.path("bin").join(link)).unwrap();
        }
        site
    }

    /// With the default hub, `PLANT`, and in it the queue `Q`.
    pub fn with_queue(qualifiers: &str) -> Self {
        let site = Self::empty();
        site.ok(&format!("iqu /create; iqu /add=q {qualifiers}"));
        site
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn location(&self) -> Location {
        Location {
            containers: self.path("hubs"),
            regions: self.path("regions"),
        }
    }

    pub fn hub(&self) -> Hub {
        Hub::attach(&self.location(), "PLANT").unwrap()
    }

    /// The bodies on a queue, which stay there.
    pub fn bodies(&self, queue: &str) -> Vec<Vec<u8>> {
        Vec::from_iter(messages(&self.hub(), queue).into_iter().map(|it| it.body))
    }

    pub fn shell(&self, script: &str) -> Command {
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            env::var("PATH").unwrap()
        );
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .env_clear()
            .env("PATH", path)
            .env("TZ", "UTC")
            .env("IQRHUB", "plant")
            .env("IQR_QQQQ", self.path("hubs"))
            .env("IQR_REGION_DIR", self.path("regions"));
        shell
    }

    /// Runs a script that must end with `status`; gives its output and its error output.
    #[track_caller]
    pub fn run(&self, status: i32, script: &str) -> (String, String) {
        let output = self.shell(script).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert_eq!(output.status.code(), Some(status), "{script}\n{out}{err}");
        (out, err)
    }

    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        self.run(0, script).0
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> serde_json::Value {
        self.ok(script).parse().unwrap()
    }

    /// The script must end with `status` and an error that holds `complaint`.
    #[track_caller]
    pub fn refuses(&self, status: i32, script: &str, complaint: &str) {
        assert_shows(&self.run(status, script).1, &[complaint]);
    }

    /// Starts one command, with its output going to a pipe.
    pub fn start(&self, command: &str) -> Running {
        let mut shell = self.shell(&format!("exec {command}"));
        Running(shell.stdout(Stdio::piped()).spawn().unwrap())
    }
}

/// A program on the path, or else where `scripts/need.sh` has unpacked it.
pub fn unpacked(program: &str) -> Command {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/tools");
    let mut command = Command::new(program);
    command.env("PATH", format!("{}:{folder}", env::var("PATH").unwrap()));
    command
}

/// They stay on the queue.
pub fn messages(hub: &Hub, queue: &str) -> Vec<Message> {
    let mut browser = hub.browser(queue).unwrap();
    std::iter::from_fn(|| browser.next_message().unwrap()).collect()
}

/// The bodies of those.
pub fn texts(hub: &Hub, queue: &str) -> Vec<String> {
    let bodies = messages(hub, queue).into_iter().map(|it| it.body);
    Vec::from_iter(bodies.map(|body| String::from_utf8(body).unwrap()))
}

/// Killed with SIGKILL when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// `text` must hold the `parts` in this order. Runs of white space count as one blank.
#[track_caller]
pub fn assert_shows(text: &str, parts: &[&str]) {
    let squeezed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = squeezed.as_str();
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => panic!("{part:?} is missing or out of order in:\n{text}"),
        }
    }
}

#[track_caller]
pub fn wait_until(mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !happened() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}

/// For scripts that work on MessageQ's bus 1, group 7.
pub const GROUP: &str = "unset IQRHUB; export DMQ_BUS_ID=1 DMQ_GROUP_ID=7;";

impl Site {
    pub fn group(&self) -> Group {
        Group::attach(&self.location(), GroupId { bus: 1, group: 7 }).unwrap()
    }

    /// Loads a group file, which must give `status`; gives the output and the error output.
    #[track_caller]
    pub fn load(&self, status: i32, file: impl AsRef<[u8]>) -> (String, String) {
        fs::write(self.path("file"), file).unwrap();
        self.run(status, &format!("{GROUP} iqr dmq load file"))
    }

    #[track_caller]
    pub fn in_group(&self, script: &str) -> String {
        self.ok(&format!("{GROUP} {script}"))
    }
}

impl Site {
    /// With the running queue manager `PLANT`.
    pub fn with_manager() -> Self {
        let site = Self::in_memory();
        site.ok("crtmqm -u SYSTEM.DEAD.LETTER.QUEUE PLANT; strmqm");
        site
    }

    /// Runs an MQSC script, which must give `status`; gives the report, without the script's lines.
    #[track_caller]
    pub fn mqsc(&self, status: i32, script: impl AsRef<[u8]>) -> String {
        fs::write(self.path("script"), script).unwrap();
        self.run(status, "runmqsc -e <script").0
    }

    pub fn manager(&self) -> Manager {
        Manager::of(self.hub())
    }

    /// One attribute of an MQ queue, if that is defined.
    pub fn attribute(&self, queue: &str, keyword: &str) -> Option<String> {
        let queue = self.manager().find(Family::Queue, queue).unwrap()?;
        Some(queue.text(keyword).into())
    }
}
