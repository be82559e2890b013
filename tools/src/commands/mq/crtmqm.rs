//! `crtmqm`: makes a hub that has MQ's default objects.

use clap::Parser;
use iqr::ErrorKind;
use iqr::hub::{HubConfig, Location};
use iqr::mq::{Family, Kind, Manager, Object, Refusal, State};

use super::{BAD_ARGUMENTS, Quiet, exit, refused};
use crate::accounts::group_id;
use crate::failure::{Outcome, notice};

const EXISTS: u8 = 8;
const NOT_THE_DEFAULT: u8 = 111;
const LISTENER: &str = "SYSTEM.LISTENER.TCP.1";

/// Makes an MQ queue manager, which strmqm then starts
#[derive(Parser)]
#[command(
    name = "crtmqm",
    disable_help_flag = true,
    after_help = "A long option may have one hyphen, as in -lc.

Exit status: 0 done, 8 it exists, 36 bad command line, 71 failed, 72 bad name, 119 no permission."
)]
pub struct Crtmqm {
    /// Make it the default queue manager
    #[arg(short = 'q')]
    is_default: bool,
    /// Its description
    #[arg(short = 'c', value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// The default transmission queue
    #[arg(short = 'd', value_name = "QUEUE")]
    transmission_queue: Option<String>,
    /// The dead-letter queue
    #[arg(short = 'u', value_name = "QUEUE")]
    dead_letter_queue: Option<String>,
    /// The most handles that a connection may have open
    #[arg(short = 'h', value_name = "N")]
    handles: Option<String>,
    /// The trigger interval, in milliseconds
    #[arg(short = 't', value_name = "N")]
    trigger_interval: Option<String>,
    /// The most messages in a unit of work
    #[arg(short = 'x', value_name = "N")]
    uncommitted: Option<String>,
    /// Define the listener SYSTEM.LISTENER.TCP.1 for this port
    #[arg(short = 'p')]
    port: Option<String>,
    /// Let the members of a group use it
    #[arg(short = 'g', value_name = "NAME", value_parser = group_id)]
    group: Option<u32>,
    #[command(flatten)]
    quiet: Quiet,
    /// Ignored: the kind of log
    #[arg(long = "lc", visible_aliases = ["ll", "lla", "lln"])]
    _log_kind: bool,
    /// Ignored: the size and number of log files
    #[arg(long = "lf", visible_aliases = ["lp", "ls"], value_name = "N")]
    _log_sizes: Vec<u64>,
    /// Ignored: everything goes in $IQR_QQQQ
    #[arg(long = "ld", visible_alias = "md", value_name = "FOLDER")]
    folders: Vec<String>,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
    /// Up to 48 letters, digits, dots and underscores; letter case counts
    #[arg(value_name = "QMNAME")]
    name: String,
}

impl Crtmqm {
    fn set_attributes(&self, own: &mut Object) -> Result<(), Refusal> {
        let given = [
            ("DESCR", &self.description),
            ("DEFXMITQ", &self.transmission_queue),
            ("DEADQ", &self.dead_letter_queue),
            ("MAXHANDS", &self.handles),
            ("TRIGINT", &self.trigger_interval),
            ("MAXUMSGS", &self.uncommitted),
        ];
        let mut given = given
            .iter()
            .filter_map(|(keyword, it)| Some((keyword, it.as_ref()?)));
        given.try_for_each(|(keyword, value)| own.set(keyword, value))
    }

    fn listener(&self) -> Result<Option<Object>, Refusal> {
        let Some(port) = &self.port else {
            return Ok(None);
        };
        let mut listener = Object::new(Kind::Listener, LISTENER);
        listener.set("PORT", port)?;
        listener.set("CONTROL", "QMGR")?;
        Ok(Some(listener))
    }
}

pub fn run(options: &Crtmqm) -> Outcome {
    let (location, name) = (Location::from_env()?, &*options.name);
    let checked = options.set_attributes(&mut Object::new(Kind::QueueManager, name));
    let listener = checked.and_then(|()| options.listener());
    let listener = listener.map_err(|it| exit(BAD_ARGUMENTS, it.to_string()))?;
    let config = HubConfig {
        group: options.group,
        ..HubConfig::default()
    };
    let manager = Manager::create(&location, name, &config).map_err(|refusal| match refusal {
        Refusal::Hub(error) if error.kind() == ErrorKind::HubExists => exit(
            EXISTS,
            format!("AMQ8110E: MQ queue manager {name} already exists"),
        ),
        refusal => refused(refusal),
    })?;
    manager.set_state(State::Stopped)?;
    let change = |own: &mut Object| options.set_attributes(own);
    manager
        .alter(Family::QueueManager, name, false, change)
        .map_err(refused)?;
    if let Some(listener) = listener {
        manager.define(listener, false).map_err(refused)?;
        notice("crtmqm: the listener is only defined; runmqlsr listens");
    }
    if !options.folders.is_empty() {
        let folder = location.containers.display();
        notice(format_args!(
            "crtmqm: -ld and -md are ignored; the files are in {folder}"
        ));
    }
    if options.is_default {
        Manager::note_default(&location, Some(name))
            .map_err(|error| exit(NOT_THE_DEFAULT, format!("{name} was made, but {error}")))?;
    }
    options
        .quiet
        .say(format!("MQ queue manager '{name}' created."))
}
