//! Installs IQR in each way that a user may, away from the checkout, and uses what is installed.
//!
//! To keep this quick, cargo reuses the checkout's build folder where it can.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::installation::checkout;
use crate::make;

const ORDERS: &str = "order 1: by drivers\norder 2: by pkg-config\norder 3: by cmake\n";

fn target() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{out}{errors}",
        output.status
    );
    out.into()
}

/// With the environment of whoever builds.
fn build(folder: &Path, script: &str) -> Command {
    let mut shell = make::as_a_user("bash");
    shell
        .args(["-euo", "pipefail", "-c", script])
        .current_dir(folder);
    shell
        .env("CHECKOUT", checkout())
        .env("CARGO_TARGET_DIR", target());
    shell
}

/// A folder with the programs to build, and with nothing in its environment that leads to the checkout.
struct Elsewhere(TempDir);

impl Elsewhere {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let copy = r#"cp -R "$CHECKOUT"/{ffi-tests/installed/*,examples-c/send_orders.c,examples-fortran/take_orders.f} ."#;
        output_of(&mut build(folder.path(), copy));
        Self(folder)
    }

    fn command(&self, script: &str) -> Command {
        let mut shell = Command::new("timeout");
        shell.args([
            "--signal=KILL",
            "200",
            "bash",
            "-euo",
            "pipefail",
            "-c",
            script,
        ]);
        shell
            .current_dir(self.0.path())
            .env_clear()
            .env("HOME", self.0.path());
        shell.env("PATH", "/usr/local/bin:/usr/bin:/bin");
        shell.env("IQR_REGION_DIR", self.0.path().join("regions"));
        shell
    }
}

/// Commits what the checkout has, and clones that into `folder`/clone.
fn clone_into(folder: &Path) -> PathBuf {
    let script = r#"
        mkdir origin
        git -C "$CHECKOUT" ls-files -z --cached --others --exclude-standard >files
        tar -C "$CHECKOUT" --null --ignore-failed-read -T files -c | tar -C origin -x
        git -C origin init -q; git -C origin add -A
        GIT_AUTHOR_DATE=2000-01-01T00:00Z GIT_COMMITTER_DATE=2000-01-01T00:00Z \
            git -C origin -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm test
        git clone -q origin clone; rm -rf origin files"#;
    output_of(&mut build(folder, script));
    folder.join("clone")
}

#[test]
fn a_fresh_clone_installs_and_is_not_needed_afterwards() {
    let (place, source) = (Elsewhere::new(), TempDir::new().unwrap());
    let (stage, prefix) = (source.path().join("stage"), place.0.path().join("opt/iqr"));
    output_of(&mut build(checkout(), "make build"));
    // Files as old as the build are not compiled again, but each one that it needs must be there.
    let script = r#"find . -type f -exec touch -d 2000-01-01 {} +
        umask 077; make install PREFIX="$PLACE" DESTDIR="$STAGE"
        test ! -e "$PLACE"; test -z "$(find "$STAGE$PLACE" ! -perm -o=r)"
        mkdir -p "$(dirname "$PLACE")"; mv "$STAGE$PLACE" "$PLACE"
        test -z "$(find "$STAGE" ! -type d)"; ! grep -rIl -e "$STAGE" -e "$PWD" "$PLACE""#;
    let clone = clone_into(source.path());
    output_of(
        build(&clone, script)
            .env("PLACE", &prefix)
            .env("STAGE", stage),
    );
    drop(source);
    let script = "export PATH=$PWD/opt/iqr/bin:$PATH PKG_CONFIG_PATH=$PWD/opt/iqr/lib/pkgconfig
        export LD_LIBRARY_PATH=$PWD/opt/iqr/lib; ./use.sh";
    assert_eq!(output_of(&mut place.command(script)), ORDERS);
}

#[test]
fn the_package_installs_serves_and_is_purged_without_its_hubs() {
    let place = Elsewhere::new();
    output_of(build(checkout(), r#"make deb DEB_DIR="$PLACE""#).env("PLACE", place.0.path()));
    // dpkg changes the system's own files and users, which a user namespace may not.
    // SAFETY: takes no arguments.
    let as_root = if unsafe { libc::geteuid() } == 0 {
        ""
    } else {
        "sudo --preserve-env"
    };
    let script = format!(
        r#"{as_root} unshare --mount --net --pid --fork --kill-child --mount-proc ./package.sh "$PWD"/iqr_*.deb
           {as_root} rm -rf ./* .local"#
    );
    let served = "iqr_queue_messages{hub=\"SHARED\",queue=\"COILS\"} 1\nSHARED\n";
    assert_eq!(
        output_of(&mut place.command(&script)),
        ORDERS.to_owned() + served
    );
}

#[test]
fn cargo_installs_the_tools_and_builds_a_crate_that_uses_the_api() {
    // Cargo keeps what it builds and fetches by address, so a new one each time would pile up.
    let mut hasher = DefaultHasher::new();
    target().hash(&mut hasher);
    let source = env::temp_dir().join(format!("iqr-test-{:x}", hasher.finish()));
    let _ = fs::remove_dir_all(&source);
    fs::create_dir(&source).unwrap();
    let (place, clone) = (Elsewhere::new(), clone_into(&source));
    let script = r#"
        # The programs must not take the place of those that other tests run.
        export CARGO_BUILD_BUILD_DIR=$CARGO_TARGET_DIR CARGO_TARGET_DIR=$PWD/target
        quick=(--config profile.dev.package.iqr.opt-level=0 --config profile.dev.package.iqr.debug=false)
        cargo install --git "file://$CLONE" --locked --debug --root cargo "${quick[@]}"
        cargo new --vcs none orders; cd orders
        cp "$CLONE/examples-rust/orders.rs" src/main.rs; cp "$CLONE/Cargo.lock" .
        cargo add iqr --git "file://$CLONE"
        cargo build "${quick[@]}"; mv "$CARGO_TARGET_DIR/debug/orders" ."#;
    output_of(
        build(place.0.path(), script)
            .env("CLONE", clone)
            .env("CARGO_INCREMENTAL", "0"),
    );
    fs::remove_dir_all(source).unwrap();
    let script = "export PATH=$PWD/cargo/bin:$PATH IQRHUB=MILL
        iqr create; iqr add orders; iqr qit /id=orders 'by iqr'
        iqr setup; qit /id=orders 'by a link'; orders/orders
        iqr-cc send_orders.c 2>&1 | grep -o 'make install' || true";
    let shown = output_of(&mut place.command(script));
    assert_eq!(shown, "by iqr\nby a link\ncool slab\nmake install\n");
}
