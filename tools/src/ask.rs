//! Asking before something is destroyed.

use std::io::{self, IsTerminal, Write};

use clap::Args;

use crate::escape;
use crate::failure::{Failure, Outcome, Status};

#[derive(Args)]
pub struct Consent {
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

impl Consent {
    /// `deed` completes "This will …". The question goes to standard error, which a script may
    /// have sent away, so both that and the input must be a terminal.
    pub fn obtain(&self, deed: impl FnOnce() -> Outcome<String>) -> Outcome {
        if self.yes {
            return Ok(());
        }
        let deed = deed()?;
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Err(Failure::usage(format!(
                "this would {deed}, and there is no terminal to ask on; add --yes"
            )));
        }
        let mut answer = String::new();
        write!(
            io::stderr(),
            "This will {}. Go on? [y/N] ",
            escape::prose(&deed)
        )
        .and_then(|()| io::stdin().read_line(&mut answer))
        .map_err(|cause| Failure::io("ask", &cause))?;
        match answer.trim().to_ascii_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Failure::new(Status::Failed, "nothing was changed")),
        }
    }
}
