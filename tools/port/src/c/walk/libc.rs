//! Calls to the C library that meant something else on VMS.

use super::{Argument, Known, Use, Walker};
use crate::c::lexer::Kind;
use crate::c::stream::Origin;
use crate::c::types::Base;
use crate::finding::Severity;
use crate::word_list::is_among;

/// Without a declaration, these would lose the top half of a result or an argument.
const WIDE: [(&str, &str, &str); 6] = [
    (
        "getenv ctime asctime localtime gmtime strerror strtok strdup fopen freopen fdopen tmpfile tmpnam \
      mktemp fgets getcwd getlogin ttyname bsearch popen setlocale malloc calloc realloc signal \
      gets ecvt fcvt gcvt cuserid ctermid tempnam getpwuid getpwnam opendir readdir localeconv \
      inet_ntoa gethostbyname gethostbyaddr getservbyname",
        "void *",
        "",
    ),
    ("lseek", "long ", "int, long, int"),
    ("fseek", "int ", "void *, long, int"),
    ("ftell", "long ", "void *"),
    ("time mktime", "long ", "void *"),
    ("difftime", "double ", "long, long"),
];
/// libiqrvms.a has a form of each for a 32-bit long.
const WITH_LONG: &str = "printf fprintf sprintf snprintf asprintf dprintf syslog vprintf vfprintf vsprintf \
    vsnprintf vasprintf vdprintf vsyslog scanf fscanf sscanf vscanf vfscanf vsscanf strtol strtoul atol";
const WITH_WIDE_FORMAT: &str =
    "wprintf fwprintf swprintf vwprintf vfwprintf vswprintf wscanf fwscanf swscanf";
/// The routine, how many of its first arguments name files, and how many it takes on Linux.
const WITH_FILES: [(&str, usize, usize); 12] = [
    ("fopen", 1, 2),
    ("freopen", 1, 3),
    ("open", 1, 3),
    ("creat", 1, 2),
    ("access", 1, 2),
    ("stat", 1, 2),
    ("remove", 1, 1),
    ("unlink", 1, 1),
    ("rename", 2, 2),
    ("chmod", 1, 2),
    ("chdir", 1, 1),
    ("opendir", 1, 1),
];
/// RMS options that do more than tune speed or sharing.
const RMS_WITH_EFFECT: [&str; 9] = [
    "dlt", "tmd", "tmp", "spl", "scf", "cif", "acc=", "err=", "org=idx",
];

impl Walker<'_> {
    pub(super) fn libc_use(&mut self, used: &Use, known: Known) {
        let (at, name) = (used.at, self.stream.shown(used.at));
        if known.prototype.is_some()
            && !known.is_in_header
            && matches!(&*name, "open" | "stat" | "access")
        {
            // Likely names for a routine in another of the program's files.
            return;
        }
        if self.options.long_is_32_bits() && is_among(WITH_LONG, &name) {
            self.needs_runtime();
            return self.edits.replace(at, format!("iqr_c_{name}_"));
        }
        if self.options.long_is_32_bits() && is_among(WITH_WIDE_FORMAT, &name) {
            let text = format!(
                "{name} would read %ld as 64 bits; use the narrow routine, or leave out --vms-long=32"
            );
            self.say(at, Severity::Refused, "wide-format", text);
        }
        if self.options.vms_exit && matches!(&*name, "exit" | "_exit") {
            self.needs_runtime();
            self.edits.replace(
                at,
                if name == "exit" {
                    "iqr_c_exit_"
                } else {
                    "iqr_c_exit_at_once_"
                },
            );
        }
        let Some(arguments) = &used.arguments else {
            return;
        };
        if !known.is_in_header && known.prototype.is_none() && !known.returns_pointer {
            self.declare_wide(at, &name);
        }
        if let Some(&(_, names, most)) = WITH_FILES.iter().find(|row| row.0 == name) {
            self.file_call(at, arguments, names, most);
        }
        match (&*name, &arguments[..]) {
            ("getenv", [_]) if self.is_from_vms => {
                self.needs_runtime();
                self.edits.replace(at, "iqr_c_getenv_");
            }
            ("exit", [status]) => self.check_exit(at, status),
            ("exit" | "time", []) if self.stream.text(at + 2) == b")" => {
                self.edits.replace(at + 1, "(0")
            }
            ("time" | "ctime" | "localtime" | "gmtime", [time])
            | ("ctime_r" | "localtime_r" | "gmtime_r", [time, _]) => {
                self.time_call(at, &name, time);
            }
            ("mktime", _) if self.options.long_is_32_bits() => {
                self.edits.replace(at, "(unsigned)mktime");
            }
            ("va_count", _) => {
                let text =
                    "Linux passes no argument count; pass the count, or end the list with a zero";
                self.say(at, Severity::Refused, "argument-count", text);
            }
            ("vfork", _) if self.is_from_vms => {
                let text = "vfork only marked a place for exec on VMS, and here it makes a process; check the code between the two";
                self.say(at, Severity::Hazard, "processes", text);
            }
            _ => {}
        }
    }

    fn declare_wide(&mut self, at: usize, name: &str) {
        if let Some((_, result, parameters)) = WIDE.iter().find(|row| is_among(row.0, name)) {
            self.edits.declare(format!(
                "extern {result}iqr_libc_{name}_({parameters}) __asm__(\"{name}\");"
            ));
            self.edits.replace(at, format!("iqr_libc_{name}_"));
        }
    }

    fn check_exit(&mut self, at: usize, status: &Argument) {
        let first = status.tokens.start;
        let is_own_one =
            self.stream.text(first) == b"1" && self.stream.origin(first) == Origin::Own;
        if !self.options.vms_exit
            && (is_own_one
                || self
                    .stream
                    .shown(first)
                    .to_ascii_lowercase()
                    .contains("stat"))
        {
            let text = "an odd status meant success on VMS, and is a failure to a shell; use --vms-exit if success is meant";
            self.say(at, Severity::Hazard, "exit-status", text);
        }
    }

    /// The program's time may have 32 bits, where the C library's has 64.
    fn time_call(&mut self, at: usize, name: &str, time: &Argument) {
        let is_narrow = time.of_type.and_then(|of_type| of_type.target()) == Some(Base::Integer(4));
        if !is_narrow && !self.options.long_is_32_bits() {
            return;
        }
        const WIDTH: &str = "_Generic(iqr_at_, long *: 8, const long *: 8, unsigned long *: 8, long long *: 8, default: 4)";
        self.needs_runtime();
        // The block reads the time, since a compound literal lives no longer.
        let block = "__extension__ ({ __auto_type iqr_at_ = (";
        let call = |routine| format!("); {routine}((long)iqr_at_, {WIDTH}); }})");
        if name == "time" {
            self.edits.replace(at, "");
            self.edits.replace(at + 1, block);
            self.edits.replace(time.tokens.end, call("iqr_c_time_"));
        } else {
            self.edits
                .replace(at + 1, format!("((void *)&(long){{{block}"));
            let delimiter = self.stream.shown(time.tokens.end);
            self.edits
                .replace(time.tokens.end, call("iqr_c_read_time_") + "}" + &delimiter);
        }
    }

    /// Sends names through the logical names, and drops the RMS options that follow.
    fn file_call(&mut self, at: usize, arguments: &[Argument], names: usize, most: usize) {
        let stream = self.stream;
        let is_text = |argument: &Argument| stream.is(argument.tokens.start, Kind::String);
        // Of open's, the mode may be missing before the options.
        let has_mode = matches!(stream.text(at), b"open" | b"creat")
            && arguments.get(most - 1).is_some_and(|mode| !is_text(mode));
        let most = if stream.text(at) == b"open" && !has_mode {
            2
        } else {
            most
        };
        if arguments.len() < names
            || !self.is_from_vms
                && arguments.len() <= most
                && self.is_plain_name(&arguments[0])
                && names == 1
        {
            return;
        }
        let mut default = b"0".to_vec();
        for option in arguments.iter().skip(most) {
            let first = option.tokens.start;
            let text = stream.shown(first).to_ascii_lowercase().replace(' ', "");
            if !is_text(option)
                || RMS_WITH_EFFECT.iter().any(|effect| text.contains(effect))
                    && !text.starts_with("\"dna=")
            {
                let text = "this RMS option is dropped; if the program relies on it, do the same with Linux calls";
                self.say(first, Severity::Warning, "rms-option", text);
            } else if text.starts_with("\"dna=") {
                default = stream.text(first).to_vec();
            } else if text.starts_with("\"rfm=") && !text.starts_with("\"rfm=stm") {
                let text = "a Linux file is a stream of bytes, with no record lengths; check what reads it";
                self.say(first, Severity::Hazard, "rms-option", text);
            }
        }

        self.needs_runtime();
        if self.is_from_vms && matches!(stream.text(at), b"fopen" | b"open" | b"creat") {
            self.edits
                .replace(at, format!("iqr_c_{}_", stream.shown(at)));
        }
        let default = String::from_utf8_lossy(&default);
        let path = format!("iqr_c_path_({}, {default}, ", u8::from(self.is_from_vms));
        let kept = &arguments[..most.min(arguments.len())];
        let mut delimiter = (at + 1, String::from("("));
        for (number, argument) in kept.iter().enumerate() {
            let before = match number {
                _ if number < names => &*path,
                _ if number + 1 == most && has_mode && self.is_from_vms => "iqr_c_mode_(",
                _ => "",
            };
            self.edits.replace(delimiter.0, delimiter.1 + before);
            delimiter = (
                argument.tokens.end,
                if before.is_empty() { "," } else { ")," }.into(),
            );
        }
        let close = stream.partner(at + 1);
        self.dropped.push(delimiter.0..close);
        let lacks_mode = self.is_from_vms && stream.text(at) == b"open" && !has_mode;
        self.edits.replace(
            close,
            delimiter
                .1
                .replace(',', if lacks_mode { ", 0666)" } else { ")" }),
        );
    }

    /// A literal with nothing of VMS in it.
    fn is_plain_name(&self, argument: &Argument) -> bool {
        let first = argument.tokens.start;
        argument.tokens.len() == 1
            && self.stream.is(first, Kind::String)
            && !self
                .stream
                .text(first)
                .iter()
                .any(|byte| b":[;$".contains(byte))
    }
}
