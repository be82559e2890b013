//! The safe API, case by case. They are one program, so that those that wait do so together.

#[path = "../common/mod.rs"]
mod common;
mod container;
mod format;
mod full;
mod layers;
mod loss_window;
mod onlooker;
mod queues;
mod small_disks;
mod withdrawal;
