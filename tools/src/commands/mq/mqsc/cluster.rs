//! DISPLAY of what the bridge has learned of a queue manager's clusters.

use iqr::mq::Offer;

use super::command::Command;
use super::fault::{Answer, Fault};
use super::selection::{Field, Selection, Showing, generic_name, matches};
use super::{Session, kinds};

/// Whether it had `TYPE(QCLUSTER)`.
pub fn take_type(command: &mut Command) -> bool {
    let at = command.parameters.iter().position(|it| {
        matches!(&*it.keyword, "TYPE" | "QTYPE") && it.choice(&["QCLUSTER"]).is_ok()
    });
    at.map(|at| command.parameters.remove(at)).is_some()
}

pub fn queues(session: &mut Session, command: Command) -> Answer {
    let keywords = [
        "QUEUE", "TYPE", "CLUSTER", "CLUSQMGR", "CLUSQT", "DEFPRTY", "DEFPSIST", "PUT",
    ];
    let heading = "AMQ8409I: Display Queue details.";
    display(session, command, (heading, &keywords), |offer| {
        let usual = |keyword, text: &str| Field::text(keyword, text, Showing::Usually);
        (!offer.is_member_itself()).then(|| {
            vec![
                Field::text("QUEUE", &offer.name, Showing::Always),
                Field::text("TYPE", "QCLUSTER", Showing::Always),
                usual("CLUSTER", &offer.cluster),
                usual("CLUSQMGR", &offer.manager),
                usual("CLUSQT", kinds::word(offer.kind)),
                Field::number("DEFPRTY", offer.priority, Showing::Usually),
                usual("DEFPSIST", if offer.is_persistent { "YES" } else { "NO" }),
                usual(
                    "PUT",
                    if offer.takes_puts {
                        "ENABLED"
                    } else {
                        "DISABLED"
                    },
                ),
            ]
        })
    })
}

pub fn members(session: &mut Session, command: Command) -> Answer {
    let heading = "AMQ8441I: Display Cluster Queue Manager details.";
    let keywords = ["CLUSQMGR", "CLUSTER"];
    display(session, command, (heading, &keywords), |offer| {
        offer.is_member_itself().then(|| {
            vec![
                Field::text("CLUSQMGR", &offer.name, Showing::Always),
                Field::text("CLUSTER", &offer.cluster, Showing::Always),
            ]
        })
    })
}

fn display(
    session: &mut Session,
    mut command: Command,
    (heading, keywords): (&str, &[&str]),
    fields_of: impl Fn(&Offer) -> Option<Vec<Field>>,
) -> Answer {
    let pattern = generic_name(&command)?;
    let cluster = command.take_restriction("CLUSTER")?.unwrap_or("*".into());
    let selection = Selection::take(&mut command, |keyword| keywords.contains(&keyword))?;
    let mut offers = session.manager()?.known_offers()?;
    offers.retain(|offer| matches(&pattern, &offer.name) && matches(&cluster, &offer.cluster));
    let mut is_found = false;
    for fields in offers.iter().filter_map(fields_of) {
        is_found |= selection.show(&mut session.reply, heading, &fields)?;
    }
    is_found
        .then_some(())
        .ok_or_else(|| Fault::not_found(&pattern))
}
