//! `runmqtrm`: starts the program that each trigger message asks for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use clap::Parser;
use iqr::mq::{DEFAULT_INITIATION_QUEUE, Monitor, Trigger};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{NOT_RUN, PARTLY_FAILED, attach_running, exit, refused};
use crate::escape;
use crate::failure::{Failure, Outcome, notice};
use crate::output::Output;

/// How long a signal or a program's end may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(100);
/// The shell's statuses for a program that it may not run, and for one that it cannot find.
const NOT_STARTED: [i32; 2] = [126, 127];

/// Starts the programs that serve triggered MQ queues
#[derive(Parser)]
#[command(
    name = "runmqtrm",
    after_help = "It runs until the queue manager ends, or until SIGTERM or SIGINT.

Exit status: 0 ended so, 10 interrupted by an error, 20 it could not run."
)]
pub struct Runmqtrm {
    /// The queue manager [default: $IQRHUB, or the default one]
    #[arg(short = 'm', value_name = "QMNAME")]
    manager: Option<String>,
    /// The initiation queue
    #[arg(short = 'q', value_name = "INITQ", default_value = DEFAULT_INITIATION_QUEUE)]
    queue: String,
}

/// A program that has been started, and has not been seen to end.
struct Job {
    shell: Child,
    trigger: Trigger,
    is_awaited: bool,
}

/// A log that cannot be written is no reason to leave the queues unserved.
fn log(line: impl AsRef<str>) {
    let line = escape::prose(line.as_ref()) + "\n";
    let _ = Output::standard().and_then(|mut output| output.print(&line));
}

/// The shell's command, in which `$1` is the trigger message, and whether to wait for it. The
/// monitor itself does what a final `&` asks, since the shell would hide a failure to start.
fn command_line(program: &str, environment: &str) -> (String, bool) {
    let is_awaited = !program.ends_with('&') && !environment.ends_with('&');
    let [program, environment] =
        [program, environment].map(|it| it.trim_end_matches(['&', ';', ' ']));
    (format!("{program} \"$1\" {environment}"), is_awaited)
}

fn start(trigger: &Trigger) -> Result<(Child, bool), String> {
    if let Some(fault) = trigger.fault {
        return Err(format!(
            "the message is no trigger for a Unix program as its process defines it: {fault}"
        ));
    }
    // The trigger message would become the command.
    let program = trigger.command.trim_end_matches(['&', ';', ' ']);
    if program.is_empty() || program.ends_with('|') {
        return Err("APPLICID does not end in a command".into());
    }
    let (line, is_awaited) = command_line(&trigger.command, &trigger.environment);
    log(format!(
        "Trigger for queue {}: {}",
        trigger.queue,
        line.trim_end()
    ));
    crate::allocator::allow_huge_pages();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "--", &line, "runmqtrm"]);
    shell.arg(OsStr::from_bytes(&trigger.argument));
    match shell.stdin(Stdio::null()).spawn() {
        Ok(shell) => Ok((shell, is_awaited)),
        Err(cause) => Err(format!("cannot start the shell: {cause}")),
    }
}

fn set_aside(monitor: &mut Monitor, trigger: &Trigger, cause: &str) {
    let fate = match monitor.set_aside(trigger) {
        Ok(()) => "is on the dead-letter queue".into(),
        Err(reason) => format!("is dropped, since no dead-letter queue takes it: {reason}"),
    };
    let (process, queue) = (&trigger.process, &trigger.queue);
    notice(format_args!(
        "runmqtrm: process '{process}' was not started for queue '{queue}': {cause}; the message {fate}"
    ));
}

/// Tells whether the job has ended.
fn reap(monitor: &mut Monitor, job: &mut Job) -> bool {
    match job.shell.try_wait() {
        Ok(None) => return false,
        Ok(Some(status)) if status.code().is_some_and(|it| NOT_STARTED.contains(&it)) => {
            set_aside(monitor, &job.trigger, &format!("the shell gave {status}"));
        }
        Ok(Some(status)) => log(format!(
            "End of application trigger for queue {}, with {status}.",
            job.trigger.queue
        )),
        Err(cause) => notice(format_args!("runmqtrm: cannot wait for a program: {cause}")),
    }
    true
}

pub fn run(options: &Runmqtrm) -> Outcome {
    let is_told_to_end = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT] {
        signal_hook::flag::register(signal, Arc::clone(&is_told_to_end))
            .map_err(|cause| Failure::io("catch signals", &cause))?;
    }
    let (manager, queue) = (attach_running(options.manager.as_deref())?, &options.queue);
    if queue == DEFAULT_INITIATION_QUEUE {
        manager.set_up().map_err(refused)?;
    }
    let mut monitor = Monitor::open(manager, queue)
        .map_err(|reason| exit(NOT_RUN, format!("cannot open queue {queue}: {reason}")))?;
    log(format!("MQ trigger monitor started, on queue {queue}."));

    let (mut jobs, mut pause) = (Vec::<Job>::new(), Duration::ZERO);
    let ending = loop {
        jobs.retain_mut(|job| !reap(&mut monitor, job));
        if is_told_to_end.load(Ordering::Relaxed) {
            break Ok(());
        }
        if jobs.iter().any(|job| job.is_awaited) {
            pause = PATIENCE.min(pause * 5 / 4 + Duration::from_micros(200));
            thread::sleep(pause);
            continue;
        }
        pause = Duration::ZERO;
        match monitor.next(PATIENCE) {
            Ok(None) => {}
            Ok(Some(trigger)) => match start(&trigger) {
                Ok((shell, is_awaited)) => jobs.push(Job {
                    shell,
                    trigger,
                    is_awaited,
                }),
                Err(cause) => set_aside(&mut monitor, &trigger, &cause),
            },
            Err(reason) if reason.is_ending() => break Ok(()),
            Err(reason) => {
                break Err(exit(
                    PARTLY_FAILED,
                    format!("cannot read queue {queue}: {reason}"),
                ));
            }
        }
    };
    log("MQ trigger monitor ended.");
    ending
}
