//! `runmqlsr`: a router with no file, for the channels of one queue manager.

use std::net::IpAddr;

use clap::Parser;
use iqr::hub::Location;
use iqr::mq::Manager;

use super::admission::Admission;
use crate::failure::{Failure, Outcome, Status};
use crate::router::channels::control;
use crate::router::channels::definition::USUAL_PORT;
use crate::router::config::{Config, values};
use crate::router::server::{self, Settings};

/// Run a queue manager's channels, both senders and receivers. SIGTERM stops
#[derive(Parser)]
#[command(name = "runmqlsr")]
pub struct Runmqlsr {
    /// The queue manager [default: the default one]
    #[arg(short = 'm', value_name = "NAME", value_parser = values::queue_manager)]
    manager: Option<String>,
    /// The transport, which can only be TCP
    #[arg(short = 't', value_name = "tcp", value_parser = ["tcp"], ignore_case = true)]
    _transport: Option<String>,
    /// The port to listen on
    #[arg(short = 'p', default_value_t = USUAL_PORT, value_parser = values::port)]
    port: u16,
    /// The one address to listen on [default: all]
    #[arg(short = 'i', value_name = "ADDRESS", value_parser = values::address)]
    listen: Option<IpAddr>,
    /// Accepted and ignored
    #[arg(short = 'b', value_name = "BACKLOG")]
    _backlog: Option<u32>,
    #[command(flatten)]
    admission: Admission,
}

/// It lets go of the hub again, which the router attaches for itself.
fn check_unserved(location: &Location, name: &str) -> Outcome {
    let manager = Manager::attach(location, name)?;
    if control::is_served(manager.hub())? {
        let cause = format!("another router serves the channels of {name}");
        return Err(Failure::new(Status::FullOrInUse, cause));
    }
    Ok(())
}

pub fn run(command: &Runmqlsr) -> Outcome {
    let location = Location::from_env()?;
    let name = match &command.manager {
        Some(name) => name.clone(),
        None => Manager::default_name(&location)?,
    };
    check_unserved(&location, &name)?;
    let config = Config {
        queue_manager: Some(name),
        ..command.admission.config(command.listen, command.port)
    };
    server::run("RUNMQLSR", || Settings::new(config.clone()))
}
