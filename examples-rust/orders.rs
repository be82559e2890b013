//! Writes a message to the journaled queue ORDERS of the hub MILL, and reads it back.

use iqr::hub::{Hub, Location, Outgoing, QueueConfig, Select};

fn main() -> iqr::Result<()> {
    let hub = Hub::attach(&Location::from_env()?, "MILL")?;
    let journaled = QueueConfig {
        journaled: true,
        ..QueueConfig::default()
    };
    hub.add_queue("ORDERS", &journaled)?;
    hub.writer("ORDERS")?.write(&Outgoing::new(b"cool slab"))?;

    let mut reader = hub.reader("ORDERS")?;
    while let Some(message) = reader.read(&Select::FIRST)? {
        println!("{}", message.body.escape_ascii());
        reader.acknowledge(message.header.sequence)?;
    }
    Ok(())
}
