//! `iqr dmq`: MessageQ groups. It takes paths, so its options are never DCL qualifiers.

mod file;
mod load;
mod show;
mod statuses;

use clap::{Args, Parser, value_parser};
use iqr::dmq::{GroupId, MAX_BUS, MAX_GROUP};

use crate::failure::{Failure, Outcome};

/// Sets up and shows MessageQ groups and statuses
#[derive(Parser)]
pub enum Dmq {
    Load(load::Load),
    Show(show::Show),
    Statuses(statuses::Statuses),
}

pub fn run(dmq: &Dmq) -> Outcome {
    match dmq {
        Dmq::Load(load) => load::run(load),
        Dmq::Show(show) => show::run(show),
        Dmq::Statuses(statuses) => statuses::run(statuses),
    }
}

#[derive(Args)]
struct WhichGroup {
    /// The bus [default: $DMQ_BUS_ID]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(..=i64::from(MAX_BUS)))]
    bus: Option<u16>,
    /// The group [default: $DMQ_GROUP_ID]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=i64::from(MAX_GROUP)))]
    group: Option<u16>,
}

impl WhichGroup {
    fn id(&self) -> Outcome<GroupId> {
        let no_bus = format!("no bus: give --bus or set DMQ_BUS_ID, from 0 to {MAX_BUS}");
        let no_group = format!("no group: give --group or set DMQ_GROUP_ID, from 1 to {MAX_GROUP}");
        let bus = self.bus.or_else(GroupId::bus_from_env);
        let group = self.group.or_else(GroupId::group_from_env);
        Ok(GroupId {
            bus: bus.ok_or(Failure::usage(no_bus))?,
            group: group.ok_or(Failure::usage(no_group))?,
        })
    }
}
