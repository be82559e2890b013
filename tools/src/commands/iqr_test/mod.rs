//! `IQR_TEST`: a menu for trying the calls by hand.

mod calls;
mod console;
mod screens;
mod session;

use clap::Parser;
use console::Console;
use iqr::vms::condition::Condition;
use session::Session;

use crate::escape;
use crate::failure::Outcome;

/// Try the calls by hand, from a menu
#[derive(Parser)]
#[command(name = "iqr_test")]
pub struct IqrTest {}

const MENU: &str = "
        IQR Queueing and Router Test Program Selection Menu:
+---------------------------------+---------------------------------+
|  1 - Attach Hub (Maximum 2)     | 14 - Read HMB                   |
|  2 - Connect for read           | 15 - Backup RNA                 |
|  3 - Connect for write          +---------------------------------+
+---------------------------------+ 16 - Begin AUTO Write Process   |
|  4 - READ a message             | 17 - Begin AUTO Read Process    |
|  5 - WRITE a message            +---------------------------------+
+---------------------------------+ 18 - MPKT Router write test     |
|  6 - ACKnowledge a message      | 19 - MPKT Router read test      |
+---------------------------------+---------------------------------+
|  7 - ADD a message queue        | 20 - Dump out PEX               |
|  8 - MODIFY a mesg queue        | 21 - Dump out CRH               |
|  9 - DELETE a mesg queue        | 22 - Dump out RGH               |
+---------------------------------+ 23 - Dump out CNH               |
| 10 - Default READ               | 24 - Dump out MQD               |
| 11 - Default WRITE              +---------------------------------+
| 12 - Default ACK                | 25 - Disconnect from Queue      |
| 13 - Default READ/ACK           | -1 = EXIT                       |
+---------------------------------+---------------------------------+
";

pub fn run(_: IqrTest) -> Outcome {
    let mut session = Session::new(Console::new()?);
    let (mut status, mut detail) = (Condition(0), String::new());
    session.console.say(MENU)?;
    loop {
        let text = status.text().unwrap_or_default();
        let extended = if detail.is_empty() { "0" } else { &detail };
        let lines = format!(
            "STATUS RETURNS: {} {text}\nExtended Status: {extended}\n",
            status.0
        );
        session.console.say(&lines.replace(" \n", "\n"))?;
        let choice = session.console.number("Enter selection", -1)?;
        if choice == -1 {
            return Ok(());
        }
        (status, detail) = match session.perform(choice) {
            Ok(Some(status)) if status.is_success() => (status, String::new()),
            Ok(Some(status)) => (status, escape::field(calls::detail())),
            Ok(None) => {
                session.console.say(MENU)?;
                continue;
            }
            Err(_) if session.console.has_ended => return Ok(()),
            Err(failure) => match failure.condition {
                Some(condition) => (condition, escape::field(failure.cause)),
                None => return Err(failure),
            },
        };
    }
}
