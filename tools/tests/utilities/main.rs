//! Runs the real program, as separate processes, on hubs in temporary folders.

mod command_line;
mod dmpque;
mod dqit;
mod installation;
mod iqu;
mod qit;
mod site;
