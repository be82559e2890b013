//! MQ channels between real routers, defined and run through `runmqsc`.

mod delivery;
pub mod manager;
mod operating;
mod partners;
