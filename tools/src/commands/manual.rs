//! `iqr completions` and `iqr setup`: what is made from the commands' tables.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use clap::{Parser, ValueHint};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Command, all, whole_table};
use crate::failure::{Failure, Outcome, Status};
use crate::output::Output;

/// A page without a date has its other headings shifted.
const WRITTEN: &str = "2026-12-30";

const ENVIRONMENT: &str = "\
IQRHUB names the hub when a command does not. IQR_QQQQ is the folder of hubs, and IQR_REGION_DIR \
that of their shared memory. RTRDEF names the router's file. IQR_TRACE=1, or IQR_TRACE=FILE, makes \
any program log its calls.

The operator's guide, operating.md, is in share/doc/iqr.";

/// Prints the script that makes a shell complete iqr's commands and options
#[derive(Parser)]
#[command(after_help = "`make install` and `iqr setup` install those for bash, zsh and fish.")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

/// Installs the utilities' links, the manual pages and the completions
#[derive(Parser)]
#[command(
    after_help = "`make install` does this. It is for a program that `cargo install` has built."
)]
pub struct Setup {
    /// The folder that has bin/iqr [default: the one that this program is in]
    #[arg(value_hint = ValueHint::DirPath)]
    prefix: Option<PathBuf>,
}

fn script(shell: Shell, mut table: clap::Command, name: &str) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut table, name, &mut script);
    script
}

pub fn completions(completions: &Completions) -> Outcome {
    Output::standard()?.write(&script(completions.shell, whole_table(), "iqr"))
}

fn page(table: clap::Command) -> io::Result<Vec<u8>> {
    let (mut page, source) = (Vec::new(), concat!("IQR ", env!("CARGO_PKG_VERSION")));
    let man = Man::new(table)
        .date(WRITTEN)
        .source(source)
        .manual("IQR Manual");
    man.render(&mut page)?;
    let page = String::from_utf8_lossy(&page).replace(".SH EXTRA", ".SH NOTES");
    Ok(page.into())
}

/// Each file's path below `share`, and its contents.
fn shared_files() -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut whole = whole_table().after_help(ENVIRONMENT);
    let mut files = vec![("man/man1/iqr.1".into(), page(whole.clone())?)];
    whole.build();
    let mut tables = Vec::from_iter(whole.get_subcommands().cloned());
    while let Some(table) = tables.pop() {
        tables.extend(
            table
                .get_subcommands()
                .filter(|it| it.get_name() != "help")
                .cloned(),
        );
        let name = table.get_display_name().unwrap_or_default().to_owned();
        files.push((format!("man/man1/{name}.1"), page(table)?));
    }
    let mut programs = vec![("iqr", whole_table())];
    // The drivers' pages have their names already, and they take the compilers' options.
    for Command { link, table, .. } in all().filter(|it| it.has_own_link() && it.link == it.name) {
        files.push((format!("man/man1/{link}.1"), page(table())?));
        programs.push((link, table()));
    }
    for (name, table) in programs {
        let places = [
            (Shell::Bash, format!("bash-completion/completions/{name}")),
            (Shell::Zsh, format!("zsh/site-functions/_{name}")),
            (
                Shell::Fish,
                format!("fish/vendor_completions.d/{name}.fish"),
            ),
        ];
        files.extend(places.map(|(shell, path)| (path, script(shell, table.clone(), name))));
    }
    Ok(files)
}

/// Readable by all, whatever the umask.
fn make_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), make_folder)?;
    fs::create_dir(folder)?;
    fs::set_permissions(folder, Permissions::from_mode(0o755))
}

pub fn setup(setup: &Setup) -> Outcome {
    let failed = |path: &Path, cause| Failure::io(format_args!("write {}", path.display()), &cause);
    let own = std::env::current_exe().unwrap_or_default();
    let prefix = setup.prefix.as_deref().or(own.ancestors().nth(2));
    let prefix = std::path::absolute(prefix.unwrap_or(Path::new("."))).unwrap_or_default();
    if !prefix.join("bin/iqr").is_file() {
        let cause = format!(
            "{} has no bin/iqr; name the folder that has",
            prefix.display()
        );
        return Err(Failure::new(Status::Failed, cause));
    }
    for command in all().filter(|it| it.has_own_link()) {
        let link = prefix.join("bin").join(command.link);
        let _ = fs::remove_file(&link);
        symlink("iqr", &link).map_err(|cause| failed(&link, cause))?;
    }
    let share = prefix.join("share");
    for (name, contents) in shared_files().map_err(|cause| failed(&share, cause))? {
        let path = share.join(name);
        make_folder(path.parent().unwrap_or(&share))
            .and_then(|()| fs::write(&path, contents))
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o644)))
            .map_err(|cause| failed(&path, cause))?;
    }
    Ok(())
}
