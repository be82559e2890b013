//! Why a command was not carried out.

use iqr::mq::Refusal;

use crate::failure::Failure;
use crate::text_file::shown;

pub type Answer<T = ()> = Result<T, Fault>;

#[derive(Clone)]
pub enum Fault {
    /// `end` is where the offending word ends in the statement's text.
    Syntax {
        line: usize,
        end: Option<usize>,
        cause: String,
    },
    /// `heading` is the line that scripts look for. Only what IBM reports too has an AMQ number.
    Failed { heading: String, cause: String },
    /// No fault of the command: `-v` stops it before it reaches the queue manager.
    OnlyVerified,
}

impl Fault {
    pub fn syntax(line: usize, cause: impl Into<String>) -> Self {
        let (end, cause) = (None, cause.into());
        Self::Syntax { line, end, cause }
    }

    pub fn new(heading: impl Into<String>, cause: impl Into<String>) -> Self {
        let (heading, cause) = (heading.into(), cause.into());
        Self::Failed { heading, cause }
    }

    pub fn failed(cause: impl Into<String>) -> Self {
        Self::new("IQR0001E: The command failed.", cause)
    }

    pub fn unsupported(cause: impl Into<String>) -> Self {
        Self::new("IQR0002E: Not supported.", cause)
    }

    /// For what promises protection.
    pub fn refused(cause: impl Into<String>) -> Self {
        Self::new("IQR0003E: Refused.", cause)
    }

    pub fn not_found(name: &str) -> Self {
        Self::about(name, Refusal::NotFound)
    }

    /// What the library has said of the object `name`.
    pub fn about(name: &str, refusal: Refusal) -> Self {
        let name = match name.chars().nth(48) {
            Some(_) => shown(name),
            None => name.into(),
        };
        let cause = format!("{name}: {refusal}");
        let heading = match refusal {
            Refusal::NotFound => &format!("AMQ8147E: MQ object {name} not found."),
            Refusal::Exists => "AMQ8150E: MQ object already exists.",
            Refusal::WrongType(_) => "AMQ8151E: MQ object has wrong type.",
            Refusal::InUse | Refusal::Uncommitted => "AMQ8148E: MQ object in use.",
            Refusal::NotEmpty => "AMQ8143E: MQ queue not empty.",
            Refusal::Protection(_) => return Self::refused(cause),
            Refusal::Hub(error) => return error.into(),
            _ => "AMQ8425E: Attribute value error.",
        };
        Self::new(heading, cause)
    }
}

impl From<iqr::Error> for Fault {
    fn from(error: iqr::Error) -> Self {
        Self::failed(error.to_string())
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::failed(failure.cause)
    }
}
