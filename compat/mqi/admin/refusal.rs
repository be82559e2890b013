//! Why a definition was not made, changed or deleted.

use super::Kind;
use crate::Error;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Hub(#[from] Error),
    #[error("a name has 1 to {0} letters, digits or ._/%")]
    BadName(usize),
    #[error("there is no such object")]
    NotFound,
    #[error("the object exists already")]
    Exists,
    #[error("the name belongs to an object of another type")]
    WrongType(Kind),
    #[error("a program has the queue open")]
    InUse,
    #[error("the queue has messages")]
    NotEmpty,
    #[error("the queue has uncommitted messages")]
    Uncommitted,
    #[error("{0} is no attribute of this type of object")]
    UnknownAttribute(String),
    #[error("{0} cannot be set")]
    ReadOnly(&'static str),
    #[error("{keyword} takes {wanted}")]
    BadValue {
        keyword: &'static str,
        wanted: String,
    },
    #[error("{0} promises protection that IQR does not give")]
    Protection(&'static str),
}
