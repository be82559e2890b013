//! Runs the real program, as separate processes, on hubs in temporary folders.

mod command_line;
mod dmpque;
mod dmq_file;
mod dmq_reload;
mod dqit;
mod installation;
mod iqu;
mod qit;
mod rescue;
mod rescue_destination;
mod rescue_live;
mod rescue_mishaps;
mod site;
