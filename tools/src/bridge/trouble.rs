//! Why a lane has to start over.

use std::fmt;

use crate::failure::{Failure, Status};

pub type Attempt<T = ()> = Result<T, Trouble>;

#[derive(Debug)]
pub struct Trouble(pub String);

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<iqr::Error> for Trouble {
    fn from(error: iqr::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self(failure.cause)
    }
}

impl From<Trouble> for Failure {
    fn from(trouble: Trouble) -> Self {
        Self::new(Status::Failed, trouble.0)
    }
}
