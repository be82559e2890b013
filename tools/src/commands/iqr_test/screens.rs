//! What `IQR_TEST` shows of messages and hubs.

use iqr::hub::{HubInfo, View};
use iqr::vms::records::HDRDEF;
use iqr::vms::{name, time};

use super::calls::{Connection, Header};
use crate::human::hub_time;
use crate::{escape, table};

pub fn header(header: Header) -> String {
    let header = HDRDEF::from_bytes(header);
    let at = |[low, high]: [u32; 2]| time::format(i64::from(high) << 32 | i64::from(low));
    table::of_fields(&[
        ("Source node", escape::field(name::trim(&header.hdr_c_snm))),
        (
            "Destination node",
            escape::field(name::trim(&header.hdr_c_dnm)),
        ),
        ("Message type", { header.hdr_w_type }.to_string()),
        ("Sequence number", { header.hdr_w_qseq }.to_string()),
        ("Message length", { header.hdr_w_len }.to_string()),
        ("On queue time", at(header.hdr_q_onqt)),
        ("Off queue time", at(header.hdr_q_offqt)),
    ])
}

pub fn process<'c>(hub: &str, connections: impl Iterator<Item = &'c Connection>) -> String {
    let row = |it: &Connection| {
        let role = if it.reads { "read" } else { "write" };
        vec![escape::field(&it.queue), role.into(), it.index.to_string()]
    };
    let heading = format!("Process {} on hub {hub}\n", std::process::id());
    heading + &table::of(&["Queue", "Connected for", ">Index"], connections.map(row))
}

pub fn container(hub: &HubInfo) -> String {
    table::of_fields(&[
        ("Container", escape::path(&hub.container)),
        ("Bytes", hub.container_bytes.to_string()),
        ("Live bytes", hub.container_live_bytes.to_string()),
        ("Limit", hub.config.max_container_bytes.to_string()),
    ])
}

pub fn region(
    View {
        hub, time_offset, ..
    }: &View,
) -> String {
    table::of_fields(&[
        ("Region", escape::path(&hub.region)),
        ("Installed", hub_time(*time_offset, hub.installed)),
        ("Bytes in use", hub.region_used_bytes.to_string()),
        ("Limit", hub.config.max_region_bytes.to_string()),
    ])
}
