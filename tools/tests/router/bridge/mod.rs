//! `iqr bridge`, against real `nats-server` processes.

mod delivery;
mod faults;
mod files;
mod member;
mod mq;
mod security;
mod servers;
mod sharing;
mod stored;
