//! `IQR_TRACE`: a line for each call, with its status. It never shows a message's contents.

use std::ffi::c_long;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::arguments::{Raw, described, plain, strings};
use crate::compat::mqi::Reason;
use crate::compat::mqi::tables::MQCC_FAILED;
use crate::compat::pams::numbering;
use crate::hub::Timestamp;
use crate::service::Rc;
use crate::sys::process::FirstUse;
use crate::sys::trace_log::{self, TraceLog};
use crate::vms::condition::Condition;
use crate::vms::descriptor::{Span, is_plausible};
use crate::vms::failure::{self, Outcome};
use crate::vms::{name, time};

const MAX_NAME_BYTES: usize = 64;

static IS_OFF: AtomicBool = AtomicBool::new(false);

/// How a string comes.
#[derive(Clone, Copy)]
pub enum Passing {
    Descriptor,
    /// A descriptor of any class.
    Text,
    /// With the next of Fortran's hidden lengths.
    Character,
    Described,
}

#[derive(Clone, Copy)]
pub enum Form {
    Name(Passing),
    Length(Passing),
    Number,
    DescribedNumber,
    Index,
    DescribedIndex,
    ByteAt,
    WordAt,
    LongwordAt,
    /// MessageQ's group and queue.
    AddressAt,
    /// MQ's name of 48 characters, so far into what the argument leads to.
    MqNameAt(usize),
}

pub struct Argument {
    pub name: &'static str,
    pub slot: usize,
    pub form: Form,
    /// Shown after a call that has succeeded.
    pub is_result: bool,
}

pub enum Returns {
    Condition,
    PamsStatus,
    /// In the last two arguments.
    MqReason,
    Rc,
    Number,
    Nothing,
}

pub struct Call {
    pub name: &'static str,
    pub arguments: &'static [Argument],
    /// Where the hidden lengths start.
    pub first_length: usize,
    pub returns: Returns,
    /// It may wait, or never return, so its start gets a line too.
    pub may_linger: bool,
}

pub struct Begun<'a> {
    log: &'static TraceLog,
    call: &'a Call,
    raw: &'a [Raw],
    shown: String,
    failures: u32,
    at: Instant,
}

/// All that a call pays while there is no trace.
#[inline(always)]
pub fn is_off() -> bool {
    IS_OFF.load(Ordering::Relaxed)
}

/// Whatever goes wrong with the trace, the program must not notice.
fn unnoticed<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    trace_log::unnoticed(|| {
        super::guard::silence_panics();
        catch_unwind(AssertUnwindSafe(work)).ok()?
    })
}

/// # Safety
/// `raw` must be the arguments of that call.
pub unsafe fn begin<'a>(call: &'a Call, raw: &'a [Raw]) -> Option<Begun<'a>> {
    // SAFETY: the same promise.
    begin_showing(call, raw, || unsafe { show(call, raw, false) })
}

/// For a call that shows its own arguments.
pub fn around(
    name: &'static str,
    may_linger: bool,
    arguments: impl FnOnce() -> String,
    work: impl FnOnce() -> Rc,
) -> Rc {
    if is_off() {
        return work();
    }
    let call = Call {
        name,
        arguments: &[],
        first_length: 0,
        returns: Returns::Rc,
        may_linger,
    };
    let begun = begin_showing(&call, &[], arguments);
    let rc = work();
    end(begun, rc as c_long);
    rc
}

fn begin_showing<'a>(
    call: &'a Call,
    raw: &'a [Raw],
    arguments: impl FnOnce() -> String,
) -> Option<Begun<'a>> {
    static LOG: FirstUse<Option<TraceLog>> = FirstUse::new();
    unnoticed(|| {
        let log = LOG.get_or_init(TraceLog::from_env).as_ref();
        IS_OFF.store(log.is_none(), Ordering::Relaxed);
        let log = log?;
        let shown = format!("{}({})", call.name, arguments());
        if call.may_linger {
            write(log, &format!("{shown} ..."));
        }
        Some(Begun {
            log,
            call,
            raw,
            shown,
            failures: failure::count(),
            at: Instant::now(),
        })
    })
}

pub fn end(begun: Option<Begun<'_>>, value: c_long) {
    let Some(begun) = begun else { return };
    unnoticed(|| {
        // Moved, so that it is freed in here too.
        let mut begun = begun;
        let (seconds, line) = (begun.at.elapsed().as_secs_f64(), &mut begun.shown);
        let (status, has_succeeded) = status(&begun.call.returns, value);
        *line += &status;
        if has_succeeded {
            // SAFETY: promised to `begin`.
            let results = unsafe { show(begun.call, begun.raw, true) };
            if !results.is_empty() {
                write!(line, " [{results}]").ok()?;
            }
        } else if failure::count() != begun.failures {
            failure::with_detail(|detail| write!(line, " ({})", as_text(detail))).ok()?;
        }
        write(begun.log, &format!("{line} <{seconds:.6}>"));
        Some(())
    });
}

/// An MQI call's reason code, negated if it failed.
///
/// # Safety
/// `raw` must be the arguments of such a call.
pub unsafe fn completion_at(raw: &[Raw]) -> c_long {
    // SAFETY: the same promise.
    let [completion, reason] =
        [2, 1].map(|back| unsafe { plain::number_at(raw[raw.len() - back], |it: i32| it) });
    c_long::from(reason) * if completion == MQCC_FAILED { -1 } else { 1 }
}

fn write(log: &TraceLog, what: &str) {
    let now = time::format(time::to_quadword(Timestamp::now(), 0));
    log.append(&format!(
        "{} {} {what}\n",
        now.trim_start(),
        std::process::id()
    ));
}

fn as_text(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string().replace("\\'", "'")
}

/// How it is shown, and whether it is a success.
fn status(returns: &Returns, value: c_long) -> (String, bool) {
    let text = match returns {
        Returns::Nothing => return (String::new(), true),
        Returns::Number => return (format!(" = {value}"), true),
        Returns::Condition => match Condition(value as u32).definition() {
            Some(row) => format!(" = {}{}", row.prefix, row.name),
            None => format!(" = %X{:08X}", value as u32),
        },
        Returns::MqReason => return (format!(" = {}", Reason(value.abs() as i32)), value >= 0),
        Returns::Rc => {
            let name = Rc::of(value as i32).unwrap_or(Rc::Failed).name();
            return (format!(" = {}", name.to_string_lossy()), value == 0);
        }
        Returns::PamsStatus => {
            let status = numbering::inward(value as i32);
            let text = match status.and_then(|status| status.describe()) {
                Some((name, _)) => format!(" = PAMS__{name}"),
                None => format!(" = {value}"),
            };
            return (text, status.is_some_and(|status| status.0 & 1 == 1));
        }
    };
    (text, value & 1 == 1)
}

/// # Safety
/// As for [`begin`].
unsafe fn show(call: &Call, raw: &[Raw], results: bool) -> String {
    let (mut lengths, mut shown) = (raw[call.first_length..].iter().copied(), Vec::new());
    for argument in call.arguments.iter().filter(|it| it.is_result == results) {
        // SAFETY: the same promise.
        let value = unsafe { value(argument.form, raw[argument.slot], &mut lengths) };
        // What cannot be read, the call itself refuses.
        let value = value.unwrap_or_else(|_| Some("?".into()));
        shown.extend(value.map(|value| format!("{}={value}", argument.name)));
    }
    shown.join(", ")
}

/// `None` if it was left out.
///
/// # Safety
/// `raw` must be null, or have that form.
unsafe fn value(
    form: Form,
    raw: Raw,
    lengths: &mut impl Iterator<Item = Raw>,
) -> Outcome<Option<String>> {
    if raw.is_null() && !matches!(form, Form::Number | Form::Index) {
        return Ok(None);
    }
    let quoted = |bytes: &[u8]| {
        let name = name::trim(&bytes[..bytes.len().min(MAX_NAME_BYTES)]);
        format!("\"{}\"", as_text(name))
    };
    // SAFETY: the same promise. Each form is decoded as the call itself decodes it.
    Ok(Some(unsafe {
        match form {
            Form::Name(Passing::Text) => quoted(&strings::text(raw)?),
            Form::Length(Passing::Text) => format!("{} bytes", strings::text(raw)?.len()),
            Form::Name(passing) => quoted(span(passing, raw, lengths)?.bytes()),
            Form::Length(passing) => format!("{} bytes", span(passing, raw, lengths)?.len()),
            Form::Number => plain::number(raw)?.to_string(),
            Form::DescribedNumber => described::number(raw)?.to_string(),
            Form::Index => plain::queue_index(raw)?.to_string(),
            Form::DescribedIndex => described::queue_index(raw)?.to_string(),
            _ if !is_plausible(raw as usize) => "?".into(),
            Form::MqNameAt(offset) => quoted(&super::mqi::name_at(raw.byte_add(offset))),
            Form::ByteAt => raw.cast::<u8>().read().to_string(),
            Form::WordAt => raw.cast::<i16>().read_unaligned().to_string(),
            Form::LongwordAt => raw.cast::<i32>().read_unaligned().to_string(),
            Form::AddressAt => {
                let [queue, group] = raw.cast::<[i16; 2]>().read_unaligned();
                format!("{group}.{queue}")
            }
        }
    }))
}

/// # Safety
/// As for [`value`].
unsafe fn span(
    passing: Passing,
    raw: Raw,
    lengths: &mut impl Iterator<Item = Raw>,
) -> Outcome<Span> {
    // SAFETY: the same promise.
    unsafe {
        match passing {
            Passing::Character => plain::character(raw, lengths.next().unwrap_or_default()),
            Passing::Described => described::bytes(raw),
            Passing::Descriptor | Passing::Text => plain::bytes(raw),
        }
    }
}
